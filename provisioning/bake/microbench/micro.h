/* What a benchmark gives tb-micro, and what it may use. */
#ifndef MICRO_H
#define MICRO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_SECOND 1e9
#define PAGE_BYTES 4096
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* The timed part of a trial. */
struct timing {
    uint64_t operations;
    double ns;
};

/* Only `run` is timed, and only `name` and `run` are required. */
struct benchmark {
    const char *name;
    void (*prepare)(void);
    /* Called between the warm-up and the first timed operation. */
    void (*begin)(void);
    void (*run)(uint64_t count);
    /* Checks the work and cleans up. It may restate the operations in a unit of its own. */
    void (*finish)(struct timing *timing);
};

extern const struct benchmark syscall_benchmark, context_switch_benchmark, pipe_benchmark,
    page_fault_benchmark, mmap_benchmark, fork_benchmark, exec_benchmark, file_copy_benchmark,
    epoll_benchmark, syscall_rate_benchmark, compute_benchmark;

/* `exec` starts tb-micro with this option, and knows by the status that it ran. */
#define EXIT_OPTION "--exit"
#define EXIT_OPTION_STATUS 42

/* Print `problem=...` and exit with a failure. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, for a call that set errno. */
_Noreturn void fail_call(const char *call);

double read_clock_ns(void);
/* Anonymous memory in small pages, whatever the kernel's huge page setting. */
void *map_small_pages(size_t bytes);

/* Settings come from the environment; one that is malformed or out of range fails the trial. */
double number_setting(const char *name, double fallback, double least, double most);

static inline void require(bool succeeded, const char *call)
{
    if (!succeeded)
        fail_call(call);
}

#endif
