/*
 * compute: arithmetic in registers, which no kernel setting should change.
 *
 * TB_WORK multiplies the work in one operation, so that an arm can plant an effect of known size.
 */
#include "micro.h"

#define STEPS_PER_OPERATION 10000
/* A linear congruential generator, because its state after any number of steps can be checked. */
#define MULTIPLIER UINT64_C(6364136223846793005)
#define INCREMENT UINT64_C(1442695040888963407)

static uint64_t steps_per_operation, steps_asked, state;

static void prepare(void)
{
    steps_per_operation = STEPS_PER_OPERATION * number_setting("TB_WORK", 1, 0.01, 1000) + 0.5;
}

static void run(uint64_t count)
{
    uint64_t steps = count * steps_per_operation;
    uint64_t value = state;

    steps_asked += steps;
    while (steps--) {
        value = value * MULTIPLIER + INCREMENT;
        /* Keeps the compiler from merging steps. */
        __asm__ volatile("" : "+r"(value));
    }
    state = value;
}

/* The state that many steps after zero, by doubling the step. */
static uint64_t state_after(uint64_t steps)
{
    uint64_t value = 0, multiplier = MULTIPLIER, increment = INCREMENT;

    for (; steps; steps >>= 1) {
        if (steps & 1)
            value = value * multiplier + increment;
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
    return value;
}

static void finish(struct timing *timing)
{
    (void)timing;
    if (state != state_after(steps_asked))
        fail("the arithmetic gave a wrong result");
}

const struct benchmark compute_benchmark = {
    .name = "compute", .prepare = prepare, .run = run, .finish = finish};
