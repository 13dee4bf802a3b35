#include "load.h"

#include <math.h>
#include <stdio.h>

#define WIDTH 0.009950330853168092 /* log(1.01) */

static int find_bucket(double seconds)
{
    int bucket = seconds > 1e-6 ? log(seconds * 1e6) / WIDTH : 0;

    return bucket < BUCKETS ? bucket : BUCKETS - 1;
}

void add_duration(double *counts, double seconds, double count)
{
    counts[find_bucket(seconds)] += count;
}

/* Batches whose durations fall from `longest` by `step`. There can be too many to add singly. */
void add_series(double *counts, double longest, double step, long count)
{
    while (count > 0) {
        int bucket = find_bucket(longest);
        long within = fmax(1, fmin(count, 1 + (longest - exp(bucket * WIDTH) / 1e6) / step));

        counts[bucket] += within * settings.pipeline;
        longest -= within * step;
        count -= within;
    }
}

double find_percentile(const double *counts, double rank)
{
    int bucket = 0;

    while (rank > counts[bucket])
        rank -= counts[bucket++];
    return exp((bucket + rank / counts[bucket]) * WIDTH) / 1e6;
}

void print_histogram(const char *name, const double *counts)
{
    int printed = 0;

    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        if (!counts[bucket])
            continue;
        if (printed++ % 8 == 0)
            printf("\n%s=", name);
        printf("%.1f:%.0f ", exp((bucket + 0.5) * WIDTH), counts[bucket]);
    }
    printf("\n");
}
