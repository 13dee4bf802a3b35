/* tb-micro NAME: time one kernel microbenchmark for TB_SECONDS and print `name=number` lines. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "micro.h"

#define WARM_UP_SHARE 0.2
#define LONGEST_WARM_UP_NS 1e8
#define BATCH_GROWTH 4
/* Stopping a little early saves the many small batches that would meet the deadline exactly. */
#define CLOSE_ENOUGH 0.95
#define USAGE_STATUS 2

static const struct benchmark *const benchmarks[] = {
    &syscall_benchmark, &context_switch_benchmark, &pipe_benchmark,    &page_fault_benchmark,
    &mmap_benchmark,    &fork_benchmark,           &exec_benchmark,    &file_copy_benchmark,
    &epoll_benchmark,   &syscall_rate_benchmark,   &compute_benchmark,
};

/*
 * Under emulation or Xen PV a clock read is a system call, whose cost differs between arms.
 * So it is read once a batch, and batches grow until one fills the time that is left.
 */
static struct timing run_for(const struct benchmark *benchmark, double ns, uint64_t batch)
{
    struct timing timing = {0};
    double start = read_clock_ns();

    for (;;) {
        benchmark->run(batch);
        timing.operations += batch;
        timing.ns = read_clock_ns() - start;
        if (timing.ns >= ns * CLOSE_ENOUGH)
            return timing;
        batch *= BATCH_GROWTH;
        /* A coarse clock may not have moved yet. */
        if (timing.ns > 0) {
            double fitting = (ns - timing.ns) * timing.operations / timing.ns;
            if (fitting < batch)
                batch = (uint64_t)fitting + 1;
        }
    }
}

static void run_trial(const struct benchmark *benchmark)
{
    double ns = number_setting("TB_SECONDS", 1, 0.001, 86400) * NS_PER_SECOND;
    double warm_up_ns = ns * WARM_UP_SHARE;

    if (warm_up_ns > LONGEST_WARM_UP_NS)
        warm_up_ns = LONGEST_WARM_UP_NS;
    /* Report a partner that died as a problem, instead of dying with it. */
    signal(SIGPIPE, SIG_IGN);
    if (benchmark->prepare)
        benchmark->prepare();
    struct timing warm_up = run_for(benchmark, warm_up_ns, 1);
    if (benchmark->begin)
        benchmark->begin();
    struct timing timing = run_for(benchmark, ns, warm_up.operations);
    if (benchmark->finish)
        benchmark->finish(&timing);
    printf("time=%.4f\noperations=%" PRIu64 "\n", timing.ns / timing.operations,
           timing.operations);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        puts("problem=usage: tb-micro NAME, or tb-micro --list");
        return USAGE_STATUS;
    }
    if (strcmp(argv[1], EXIT_OPTION) == 0)
        return EXIT_OPTION_STATUS;
    if (strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < LENGTH(benchmarks); i++)
            puts(benchmarks[i]->name);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < LENGTH(benchmarks); i++) {
        if (strcmp(argv[1], benchmarks[i]->name) == 0) {
            run_trial(benchmarks[i]);
            return EXIT_SUCCESS;
        }
    }
    printf("problem=no benchmark is named '%s'; see tb-micro --list\n", argv[1]);
    return USAGE_STATUS;
}
