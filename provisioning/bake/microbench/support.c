/* Failures, the clock, memory and settings. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "micro.h"

void fail(const char *format, ...)
{
    va_list arguments;

    fputs("problem=", stdout);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    exit(EXIT_FAILURE);
}

void fail_call(const char *call)
{
    fail("%s failed: %s", call, errno ? strerror(errno) : "it ended early");
}

double read_clock_ns(void)
{
    struct timespec now;

    require(clock_gettime(CLOCK_MONOTONIC, &now) == 0, "clock_gettime");
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void *map_small_pages(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    require(memory != MAP_FAILED, "mmap");
    /* A kernel built without huge pages refuses the advice, and does not need it. */
    require(madvise(memory, bytes, MADV_NOHUGEPAGE) == 0 || errno == EINVAL, "madvise");
    errno = 0;
    return memory;
}

double number_setting(const char *name, double fallback, double least, double most)
{
    const char *text = getenv(name);
    char *rest;

    if (!text)
        return fallback;
    double value = strtod(text, &rest);
    if (rest == text || *rest || !(value >= least && value <= most))
        fail("%s is '%s'; give a number from %.15g to %.15g", name, text, least, most);
    return value;
}
