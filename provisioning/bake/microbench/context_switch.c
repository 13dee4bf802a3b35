/* context-switch: two processes on one CPU hand a counter back and forth through two pipes. */
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "micro.h"

#define SWITCHES_PER_ROUND_TRIP 2

static int to_partner, from_partner;
static pid_t partner;

/* On two CPUs this would time wake-ups from idle. The last CPU tends to take fewest interrupts. */
static void pin_to_last_cpu(void)
{
    cpu_set_t cpus;
    int last = CPU_SETSIZE - 1;

    require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "sched_getaffinity");
    while (!CPU_ISSET(last, &cpus))
        last--;
    CPU_ZERO(&cpus);
    CPU_SET(last, &cpus);
    require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

/* Ends when the pipe closes, so the partner cannot outlive a trial that was killed. */
static _Noreturn void answer(int input, int output)
{
    uint64_t counter;

    while (read(input, &counter, sizeof counter) == sizeof counter) {
        counter++;
        if (write(output, &counter, sizeof counter) != sizeof counter)
            _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

static void prepare(void)
{
    int there[2], back[2];

    pin_to_last_cpu();
    require(pipe(there) == 0 && pipe(back) == 0, "pipe");
    partner = fork();
    require(partner >= 0, "fork");
    if (partner == 0) {
        close(there[1]);
        close(back[0]);
        answer(there[0], back[1]);
    }
    close(there[0]);
    close(back[1]);
    to_partner = there[1];
    from_partner = back[0];
}

static void run(uint64_t count)
{
    for (uint64_t sent = 0, received; sent < count; sent++) {
        require(write(to_partner, &sent, sizeof sent) == sizeof sent, "writing to the partner");
        require(read(from_partner, &received, sizeof received) == sizeof received,
                "reading from the partner");
        if (received != sent + 1)
            fail("the partner gave a wrong answer");
    }
}

static void finish(struct timing *timing)
{
    close(to_partner);
    require(waitpid(partner, NULL, 0) == partner, "waitpid");
    timing->operations *= SWITCHES_PER_ROUND_TRIP;
}

const struct benchmark context_switch_benchmark = {
    .name = "context-switch", .prepare = prepare, .run = run, .finish = finish};
