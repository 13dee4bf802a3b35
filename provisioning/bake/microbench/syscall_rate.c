/*
 * syscall-rate: make TB_RATE system calls a second, and walk TB_WORKING_SET bytes in between.
 *
 * Every arm makes the same calls per second. What differs is how many steps of the walk fit
 * between them, so the time per step holds both the calls and the TLB refills that follow them.
 */
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "micro.h"

#define MIB (1 << 20)
#define CORRECTIONS_PER_SECOND 1000
#define CALIBRATION_STEPS 20000
/* Wide enough for a stall near the end of a short trial, which leaves no time to catch up. */
#define RATE_TOLERANCE 0.2
#define FEWEST_STEPS_PER_CALL 2
#define LARGEST_CORRECTION 2.0
/* A stride of this share of the set spreads any run of steps evenly over its pages. */
#define GOLDEN_SECTION 0.618

struct cache_line {
    _Alignas(64) const struct cache_line *next;
};

static struct cache_line *lines;
static const struct cache_line *position;
static uint64_t line_count, stride;

static double rate, steps_per_call;
static uint64_t calls_per_correction, calls, steps;
static double began_ns, corrected_ns;

static double clamp(double value, double least, double most)
{
    return value < least ? least : value > most ? most : value;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Link all the lines into one cycle. Each load then has to wait for the one before. */
static void link_lines(size_t bytes)
{
    lines = map_small_pages(bytes);
    line_count = bytes / sizeof *lines;
    stride = line_count * GOLDEN_SECTION;
    while (common_divisor(line_count, stride) != 1)
        stride++;
    for (uint64_t i = 0; i < line_count; i++)
        lines[i].next = &lines[(i + stride) % line_count];
}

static void walk(uint64_t count)
{
    const struct cache_line *line = position;

    steps += count;
    while (count--)
        line = line->next;
    position = line;
}

/* A real system call on every kind of guest, so that it counts towards the rate on all of them. */
static double call_clock_ns(void)
{
    struct timespec now;

    require(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now) == 0, "clock_gettime");
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Lengthen or shorten the walks so that the next correction comes when it is due. */
static void correct_pace(void)
{
    double now = call_clock_ns();
    double period = calls_per_correction * NS_PER_SECOND / rate;
    double due = began_ns + calls * NS_PER_SECOND / rate + period;
    double wanted = clamp(due - now, period / LARGEST_CORRECTION, period * LARGEST_CORRECTION);

    steps_per_call *= clamp(wanted / (now - corrected_ns), 1 / LARGEST_CORRECTION,
                            LARGEST_CORRECTION);
    if (steps_per_call < 1)
        steps_per_call = 1;
    corrected_ns = now;
}

static void begin(void)
{
    calls = steps = 0;
    position = lines;
    began_ns = corrected_ns = call_clock_ns();
}

static void prepare(void)
{
    rate = number_setting("TB_RATE", 5000, 100, 1e7);
    link_lines(number_setting("TB_WORKING_SET", MIB, PAGE_BYTES, 1024 * MIB));
    calls_per_correction = rate / CORRECTIONS_PER_SECOND + 1;

    begin();
    double elapsed;
    do {
        walk(CALIBRATION_STEPS);
        elapsed = call_clock_ns() - began_ns;
    } while (elapsed <= 0);
    steps_per_call = 1 + steps / elapsed * NS_PER_SECOND / rate;
    begin();
}

static void run(uint64_t count)
{
    while (count--) {
        walk(steps_per_call);
        if (++calls % calls_per_correction == 0)
            correct_pace();
        else
            syscall(SYS_getppid);
    }
}

static void finish(struct timing *timing)
{
    double achieved = calls * NS_PER_SECOND / timing->ns;

    if (position != &lines[steps % line_count * stride % line_count])
        fail("the walk ended in the wrong place");
    if (achieved < rate * (1 - RATE_TOLERANCE) || achieved > rate * (1 + RATE_TOLERANCE))
        fail("made %.0f calls a second instead of %.0f; choose a lower rate or longer trials",
             achieved, rate);
    /* With the walk at its shortest, a dearer call would lower the rate and hide its cost. */
    if (steps < calls * FEWEST_STEPS_PER_CALL)
        fail("%.0f calls a second leave no time for other work; choose a lower rate", rate);
    printf("achieved_rate=%.1f\n", achieved);
    timing->operations = steps;
}

const struct benchmark syscall_rate_benchmark = {
    .name = "syscall-rate", .prepare = prepare, .begin = begin, .run = run, .finish = finish};
