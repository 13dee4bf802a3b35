/* tb-log-relay: both ends of a log relay under test, and the proof that it lost nothing. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "support.h"

/* The sink listens on consecutive ports: the first with TLS, the rest without. */
#define SINK_PORTS 4
/* The last line of a trial: the tally of those before it. */
#define TRAILER "<134>1 - - shop - - - trial-end lines=%lu digest=%lu\n"

/* What has reached one of the sink's ports. The digest is updated first. */
struct arrivals {
    atomic_ulong count, digest;
};

/* Splits a stream into lines. Newlines are part of the hash. */
struct line_counter {
    struct tally whole;
    uint64_t hash; /* of the unfinished line */
};

/* arrivals.c */
struct arrivals *map_arrivals(bool create);
void count_lines(struct line_counter *counter, const char *bytes, size_t length);
void nap(void);

void run_sink(int first_port, const char *certificate, const char *key);
void ship(const char *log, int relay, int first_sink, int sinks, double patience);
void audit(const char *copy, double patience);
