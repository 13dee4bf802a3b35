/* syscall: enter and leave the kernel, doing next to nothing there. */
#include <sys/syscall.h>
#include <unistd.h>

#include "micro.h"

static long parent;

static void prepare(void)
{
    parent = getppid();
}

static void run(uint64_t count)
{
    /* The raw call, which no C library can answer from a cache. */
    while (count--)
        if (syscall(SYS_getppid) != parent)
            fail("getppid changed its answer");
}

const struct benchmark syscall_benchmark = {.name = "syscall", .prepare = prepare, .run = run};
