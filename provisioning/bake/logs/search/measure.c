/* One trial: processes ask a list's questions in turn until TB_SECONDS have passed. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "logs.h"

#define MOST_SEARCHERS 256
#define LATENCIES_KEPT (1 << 20)
/* The mixed list repeats four kinds of unequal cost, so a trial ends only after all four. */
#define MIXED_CYCLE 4

static struct {
    atomic_ulong asked, indexed;
    atomic_bool over;
    double start;
    float latency[LATENCIES_KEPT];
} *shared;

/* A trial of any length has as many questions as searchers, and whole cycles of them. */
static unsigned long searchers, cycle;
static int gate[2];

static bool take_turn(unsigned long *turn, bool late)
{
    *turn = shared->asked;
    do {
        if (shared->over || (late && *turn >= searchers && *turn % cycle == 0))
            return false;
    } while (!atomic_compare_exchange_weak(&shared->asked, turn, *turn + 1));
    return true;
}

static void ask_until(struct questions questions, double deadline)
{
    unsigned long turn;

    for (double now = read_clock(); take_turn(&turn, now >= deadline);) {
        double asked = now;

        ask(&questions.each[turn % questions.count]);
        now = read_clock();
        shared->latency[turn % LATENCIES_KEPT] = now - asked;
    }
}

/* The new process waits until the parent closes the gate's pipe, so that all start together. */
static pid_t start_process(void)
{
    pid_t child = fork();

    if (child < 0) {
        shared->over = true;
        fail("cannot start a process: %m; use fewer searchers");
    }
    if (!child && (close(gate[1]) || read(gate[0], &(char){0}, 1)))
        fail("cannot wait for the start: %m");
    return child;
}

static pid_t start_indexer(void)
{
    struct questions buckets = read_questions("index");
    pid_t indexer = start_process();

    if (indexer)
        return indexer;
    for (size_t turn = 0; !shared->over; turn++)
        ask(&buckets.each[turn % buckets.count]);
    exit(EXIT_SUCCESS);
}

/* A process that fails has printed its own problem, unless a signal ended it. */
static void wait_for_one(void)
{
    int status = 0;

    wait(&status);
    if (!status)
        return;
    shared->over = true;
    while (wait(NULL) > 0)
        continue;
    if (WIFSIGNALED(status))
        fail("a process was killed by signal %d; the arm may need more memory", WTERMSIG(status));
    exit(EXIT_FAILURE);
}

static int compare_floats(const void *one, const void *other)
{
    float a = *(const float *)one, b = *(const float *)other;

    return (a > b) - (a < b);
}

static void print_results(double seconds, unsigned long indexed)
{
    size_t kept = shared->asked < LATENCIES_KEPT ? shared->asked : LATENCIES_KEPT;

    qsort(shared->latency, kept, sizeof *shared->latency, compare_floats);
    printf("answers=%lu\nanswer_rate=%f\n", shared->asked, shared->asked / seconds);
    printf("indexed=%lu\nindex_rate=%f\n", indexed, indexed / seconds);
    printf("closed_loop_p50=%f\n", 1e3 * shared->latency[kept / 2]);
    printf("closed_loop_p99=%f\n", 1e3 * shared->latency[kept * 99 / 100]);
}

void measure(const char *name)
{
    struct questions questions = read_questions(name);
    bool mixed = !strcmp(name, "mixed");
    double seconds = trial_seconds();
    const char *wanted = mixed ? required_setting("TB_SEARCHERS") : "1";

    searchers = parse_whole("TB_SEARCHERS", wanted, 1, MOST_SEARCHERS);
    cycle = mixed ? MIXED_CYCLE : 1;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        fail("out of memory");
    indexed_events = &shared->indexed;

    if (pipe(gate))
        fail("cannot make a pipe: %m");
    pid_t indexer = mixed ? start_indexer() : 0;
    for (unsigned long i = 0; i < searchers; i++) {
        if (!start_process()) {
            ask_until(questions, shared->start + seconds);
            exit(EXIT_SUCCESS);
        }
    }
    shared->start = read_clock();
    close(gate[1]);
    for (unsigned long i = 0; i < searchers; i++)
        wait_for_one();
    seconds = read_clock() - shared->start;

    /* The indexer finishes and checks its bucket, but what it does alone is not counted. */
    unsigned long indexed = shared->indexed;
    shared->over = true;
    if (indexer)
        wait_for_one();
    print_results(seconds, indexed);
}
