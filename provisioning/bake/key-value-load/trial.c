/* The timed part, with a thread for each CPU.
 *
 * At a rate, batches fall due evenly and the connections take them in turn. A batch whose
 * connection is still waiting goes out late, and is timed from when it was due.
 */
#include "load.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#define LOST_AFTER 2  /* seconds past the end of a trial at a rate */
#define HUNG_AFTER 45 /* the same for a closed loop */
#define STALL 0.05    /* a sleep that ends this late is more than the scheduler's jitter */
#define EVENTS 256

struct worker {
    pthread_t thread;
    struct connection **connections;
    long count, waiting; /* connections: all, and those with a batch in flight */
    long turn;           /* of its batches on the timetable, the next to fall due */
    long owed;           /* hundredths of a write */
    uint64_t random;
    int epoll, timer;
    double alarm;
    struct tally tally;
};

static pthread_barrier_t barrier;
static double start, deadline;
static long timetable; /* batches in all */

long count_due(void)
{
    /* Less a little, since 100 * 1.1 is just over 110 in binary. */
    double batches = ceil(settings.rate * settings.seconds / settings.pipeline - 1e-6);

    return settings.pipeline * (long)fmax(1, batches);
}

/* When a connection's batch of that number is due, or never. */
static double find_due(const struct connection *connection, long batch)
{
    long place = connection->number + batch * settings.connections;

    return place < timetable ? (double)place * settings.pipeline / settings.rate : HUGE_VAL;
}

static long pick_key(struct worker *worker)
{
    /* Knuth's linear congruential generator, whose high bits are the good ones. */
    worker->random = worker->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (worker->random >> 32) * settings.keys >> 32;
}

static void begin_batch_if_due(struct worker *worker, struct connection *connection, double now)
{
    double due = settings.rate ? find_due(connection, connection->batches) : now;

    if (connection->answered < connection->asked || due > now)
        return;
    if (!settings.rate && now >= settings.seconds)
        return;
    /* Writes are spread evenly among reads, so that a trial of any length has the planned share. */
    for (long added = 0; added < settings.pipeline; added++) {
        worker->owed += settings.write_percent;
        add_request(connection, worker->owed >= 100 ? WRITE : READ, pick_key(worker));
        worker->owed %= 100;
    }
    connection->due = due;
    connection->batches++;
    worker->waiting++;
    send_more(connection);
}

/* Returns when the next batch falls due. */
static double follow_timetable(struct worker *worker, double now)
{
    for (;; worker->turn++) {
        struct connection *connection = worker->connections[worker->turn % worker->count];
        double due = find_due(connection, worker->turn / worker->count);

        if (due > now)
            return due;
        begin_batch_if_due(worker, connection, now);
    }
}

static void serve(struct worker *worker, struct connection *connection, uint32_t events)
{
    struct tally *tally = &worker->tally;
    long answers;
    double now;

    send_more(connection);
    if (events == EPOLLOUT || !(answers = take_answers(connection)))
        return;
    now = read_clock() - start;
    add_duration(tally->latencies, now - connection->due, answers);
    if (!tally->answers)
        tally->first = now;
    tally->answers += answers;
    tally->last = now;
    if (connection->answered == connection->asked) {
        worker->waiting--;
        begin_batch_if_due(worker, connection, now);
    }
}

/* A timer's descriptor, since epoll's own time-out is in milliseconds and may end late. */
static void set_alarm(struct worker *worker, double alarm)
{
    struct itimerspec when = {{0, 0}, {start + alarm, fmod(start + alarm, 1) * 1e9}};

    if (alarm != worker->alarm)
        must(timerfd_settime(worker->timer, TFD_TIMER_ABSTIME, &when, NULL), "set a timer");
    worker->alarm = alarm;
}

static void count_unanswered(struct worker *worker)
{
    double step = (double)settings.connections * settings.pipeline / settings.rate;

    for (long at = 0; at < worker->count; at++) {
        struct connection *connection = worker->connections[at];
        long own = (timetable - connection->number + settings.connections - 1) / settings.connections;

        add_duration(worker->tally.unanswered, deadline - connection->due,
                     connection->asked - connection->answered);
        add_series(worker->tally.unanswered, deadline - find_due(connection, connection->batches),
                   step, own - connection->batches);
    }
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct epoll_event events[EVENTS];
    double wake = settings.rate ? 0 : deadline;

    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    for (long at = 0; at < worker->count && !settings.rate; at++)
        begin_batch_if_due(worker, worker->connections[at], 0);
    for (;;) {
        double now = read_clock() - start, next = HUGE_VAL;
        int found;

        if (now - wake > STALL)
            worker->tally.overslept += (now - wake) / settings.seconds;
        if (settings.rate && now < deadline)
            next = follow_timetable(worker, now);
        if (now >= deadline || (next == HUGE_VAL && !worker->waiting))
            break;
        /* While every connection waits, only an answer can bring work. */
        wake = next < deadline && worker->waiting < worker->count ? next : deadline;
        set_alarm(worker, wake);
        found = epoll_wait(worker->epoll, events, EVENTS, -1);
        if (found < 0 && errno == EINTR)
            continue;
        must(found, "wait for the server");
        for (int at = 0; at < found; at++)
            if (events[at].data.ptr)
                serve(worker, events[at].data.ptr, events[at].events);
    }
    if (settings.rate)
        count_unanswered(worker);
    else if (worker->waiting)
        fail("requests had no answer %d s after the trial's end", HUNG_AFTER);
    return NULL;
}

static void watch(struct worker *worker, int descriptor, struct connection *connection)
{
    struct epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLET, {connection}};

    must(epoll_ctl(worker->epoll, EPOLL_CTL_ADD, descriptor, &event), "watch a descriptor");
}

static void start_worker(struct worker *worker, struct connection *all, long number, long workers)
{
    worker->connections = allocate(settings.connections, sizeof all);
    worker->epoll = must(epoll_create1(0), "make an epoll descriptor");
    worker->timer = must(timerfd_create(CLOCK_MONOTONIC, 0), "make a timer");
    worker->alarm = -1;
    /* With the same keys in each trial, a short one would find them in the CPU's caches. */
    worker->random = read_clock() * 1e9;
    worker->owed = 100 * (number + 0.5) / workers;
    watch(worker, worker->timer, NULL);
    for (long at = number; at < settings.connections; at += workers) {
        worker->connections[worker->count++] = &all[at];
        watch(worker, all[at].socket, &all[at]);
    }
    if (pthread_create(&worker->thread, NULL, work, worker))
        fail("cannot start a thread");
}

static void add_up(struct tally *total, const struct tally *part)
{
    if (part->answers && (!total->answers || part->first < total->first))
        total->first = part->first;
    total->last = fmax(total->last, part->last);
    total->overslept = fmax(total->overslept, part->overslept);
    total->answers += part->answers;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        total->latencies[bucket] += part->latencies[bucket];
        total->unanswered[bucket] += part->unanswered[bucket];
    }
}

void run_trial(struct connection *connections, struct tally *total)
{
    cpu_set_t cpus;
    long count;
    struct worker *workers;

    must(sched_getaffinity(0, sizeof cpus, &cpus), "count the CPUs");
    count = fmin(CPU_COUNT(&cpus), settings.connections);
    workers = allocate(count, sizeof *workers);
    timetable = count_due() / settings.pipeline;
    deadline = settings.seconds + (settings.rate ? LOST_AFTER : HUNG_AFTER);
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (long number = 0; number < count; number++)
        start_worker(&workers[number], connections, number, count);

    pthread_barrier_wait(&barrier);
    start = read_clock() + (settings.rate ? 0.02 : 0); /* for the threads to wake in */
    pthread_barrier_wait(&barrier);
    for (long number = 0; number < count; number++) {
        pthread_join(workers[number].thread, NULL);
        add_up(total, &workers[number].tally);
    }
    if (settings.rate && total->answers < count_due())
        total->last = deadline;
}
