/* A load generator for key-value servers. Debian 13 has none that mixes reads with writes and
 * keeps to a timetable.
 */
#ifndef LOAD_H
#define LOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KEY_DIGITS "########"
#define BUCKETS 2600 /* each is 1% wide; the first starts at a microsecond, the last at two days */

enum kind { READ, WRITE, KINDS };

/* Each file in protocols/ has these: formats that take a value's length and then the value. */
extern const char *const request_formats[KINDS], *const answer_formats[KINDS];

struct settings {
    const char *address;
    long port, servers; /* the servers have consecutive ports */
    long keys;          /* in each server */
    long value_size, write_percent, pipeline, connections;
    long rate; /* 0 for a closed loop */
    double seconds;
};
extern struct settings settings;

struct request {
    enum kind kind;
    long key;
};

/* It has one batch of requests in flight at a time. */
struct connection {
    int socket;
    struct request *batch;
    long asked, answered; /* requests of this batch */
    size_t received;      /* bytes of the next answer */
    char *text;
    size_t length, sent;

    long number, batches; /* it has begun so many */
    double due;           /* of this batch */
};

struct tally {
    double answers, first, last; /* the times are seconds from the start */
    double overslept;            /* the share of the trial in which the generator itself stalled */
    double latencies[BUCKETS], unanswered[BUCKETS];
};

/* support.c */
void fail(const char *format, ...);
long must(long result, const char *action);
void *allocate(size_t count, size_t size);
double read_clock(void);

/* connection.c */
void prepare_messages(void);
void open_connection(struct connection *connection, long number);
void add_request(struct connection *connection, enum kind kind, long key);
void send_more(struct connection *connection);
long take_answers(struct connection *connection);
void await_answers(struct connection *connection);

/* trial.c */
void run_trial(struct connection *connections, struct tally *total);
long count_due(void);

/* histogram.c */
void add_duration(double *counts, double seconds, double count);
void add_series(double *counts, double longest, double step, long count);
double find_percentile(const double *counts, double rank);
void print_histogram(const char *name, const double *counts);

#endif
