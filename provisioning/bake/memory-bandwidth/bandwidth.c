/* tb-bandwidth read|write|copy BYTES SECONDS: pass over memory, and print `name=number` lines. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB (1 << 20)
/*
 * Words between a copy's source and its target: an odd number of pages, and half a page. At a
 * distance that is a power of two, both compete for the same entries of caches and TLBs.
 */
#define GAP ((33 * 4096 + 2048) / sizeof(uint64_t))

static uint64_t *words;
static size_t count;

_Noreturn static void fail(const char *problem)
{
    printf("problem=%s\n", problem);
    exit(EXIT_FAILURE);
}

static double read_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static void fill(uint64_t *start, size_t length, uint64_t first)
{
    for (size_t i = 0; i < length; i++)
        start[i] = first + i;
}

/* Memory must hold what fill() puts there. */
static void verify(const uint64_t *start, uint64_t length, uint64_t first)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < length; i++)
        sum += start[i];
    if (sum != length * first + length / 2 * (length - 1))
        fail("memory does not hold what was written to it");
}

static void read_pass(uint64_t pass)
{
    (void)pass;
    verify(words, count, 0);
}

static void write_pass(uint64_t pass)
{
    fill(words, count, pass);
}

static void copy_pass(uint64_t pass)
{
    (void)pass;
    memcpy(words + count / 2 + GAP, words, count / 2 * sizeof *words);
}

static double number(const char *text, double least, double most, const char *problem)
{
    char *rest;
    double value = strtod(text, &rest);

    if (*rest || !(value >= least && value <= most))
        fail(problem);
    return value;
}

int main(int argc, char **argv)
{
    const char *access = argc == 4 ? argv[1] : "";
    void (*run)(uint64_t) = strcmp(access, "read") == 0    ? read_pass
                            : strcmp(access, "write") == 0 ? write_pass
                            : strcmp(access, "copy") == 0  ? copy_pass
                                                           : NULL;
    if (!run)
        fail("usage: tb-bandwidth read|write|copy BYTES SECONDS");
    size_t mebibytes = number(argv[2], MIB, 0x1p40, "give a size from 1 MiB to 1 TiB") / MIB;
    double seconds = number(argv[3], 0.001, 86400, "give from 0.001 to 86400 seconds");

    count = mebibytes * MIB / sizeof *words;
    words = aligned_alloc(MIB, (mebibytes + 1) * MIB);
    if (!words)
        fail("out of memory; give the arm more, or choose a smaller size");
    /* This takes every page fault before the clock starts. */
    fill(words, count + GAP, 0);

    uint64_t passes = 0;
    double elapsed, start = read_clock();
    do {
        run(++passes);
        /* The compiler must not merge passes that repeat each other. */
        __asm__ volatile("" : : "r"(words) : "memory");
        elapsed = read_clock() - start;
    } while (elapsed < seconds);

    if (run == write_pass)
        verify(words, count, passes);
    if (run == copy_pass)
        verify(words + count / 2 + GAP, count / 2, 0);
    printf("bandwidth=%.3f\npasses=%ju\n", passes * mebibytes / elapsed, (uintmax_t)passes);
    return EXIT_SUCCESS;
}
