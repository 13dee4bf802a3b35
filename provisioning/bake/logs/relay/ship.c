/* One trial: send a log to the relay for TB_SECONDS, then wait until every sink has all of it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "relay.h"

#define CHUNK_SIZE 32768
/* Lines on their way. Without a limit, a trial would fill every queue and outlast its time. */
#define WINDOW 4096

struct chunk {
    char bytes[CHUNK_SIZE];
    size_t length;
    struct tally lines;
};

struct sink {
    struct arrivals *arrivals;
    struct tally before;
};

/* Whole lines, hashed ahead of time so that the sender keeps up with any relay. */
static struct chunk *read_chunks(const char *path, size_t *count)
{
    FILE *log = open_to_read(path);
    struct chunk *chunks = NULL, *last = NULL;
    char line[CHUNK_SIZE];

    for (*count = 0; fgets(line, sizeof line, log);) {
        size_t length = strlen(line);

        if (!length || line[length - 1] != '\n')
            fail("%s has a line that does not end within %d bytes", path, CHUNK_SIZE);
        if (!last || last->length + length > CHUNK_SIZE) {
            chunks = resize(chunks, ++*count, sizeof *chunks);
            last = memset(&chunks[*count - 1], 0, sizeof *last);
        }
        memcpy(last->bytes + last->length, line, length);
        last->length += length;
        last->lines.count++;
        last->lines.digest += hash_more(HASH_START, line, length);
    }
    if (!*count)
        fail("%s is empty", path);
    fclose(log);
    return chunks;
}

/* Until at most `slack` of the lines sent are missing. Patience starts again with each arrival. */
static void wait_for(const struct sink *sink, uint64_t sent, uint64_t slack, double patience)
{
    uint64_t arrived, seen = UINT64_MAX;
    double deadline = 0;

    while ((arrived = sink->arrivals->count - sink->before.count) + slack < sent) {
        if (arrived != seen)
            deadline = read_clock() + patience;
        else if (read_clock() > deadline)
            fail("only %" PRIu64 " of %" PRIu64 " lines were delivered", arrived, sent);
        seen = arrived;
        nap();
    }
}

static void check_delivery(const struct sink *sink, struct tally sent)
{
    uint64_t arrived = sink->arrivals->count - sink->before.count;

    if (arrived != sent.count)
        fail("%" PRIu64 " lines arrived, but %" PRIu64 " were sent", arrived, sent.count);
    if (sink->arrivals->digest - sink->before.digest != sent.digest)
        fail("the lines that arrived differ from those that were sent");
}

static void send_trailer(int relay, struct tally *sent)
{
    char *trailer = format_text(TRAILER, sent->count, sent->digest);

    send_all(relay, trailer, strlen(trailer));
    sent->count++;
    sent->digest += hash_more(HASH_START, trailer, strlen(trailer));
    free(trailer);
}

void ship(const char *log, int relay, int first_sink, int sink_count, double patience)
{
    size_t chunk_count, turn = 0;
    struct chunk *chunks = read_chunks(log, &chunk_count);
    struct arrivals *arrivals = map_arrivals(false) + first_sink;
    struct sink sinks[SINK_PORTS];
    struct tally sent = {0};
    double seconds = trial_seconds(), bytes = 0;

    for (int i = 0; i < sink_count; i++)
        sinks[i] = (struct sink){&arrivals[i], {arrivals[i].count, arrivals[i].digest}};

    double start = read_clock();
    do {
        const struct chunk *chunk = &chunks[turn++ % chunk_count];

        send_all(relay, chunk->bytes, chunk->length);
        sent.count += chunk->lines.count;
        sent.digest += chunk->lines.digest;
        bytes += chunk->length;
        for (int i = 0; i < sink_count; i++)
            wait_for(&sinks[i], sent.count, WINDOW, patience);
    } while (read_clock() - start < seconds);
    send_trailer(relay, &sent);
    for (int i = 0; i < sink_count; i++)
        wait_for(&sinks[i], sent.count, 0, patience);
    seconds = read_clock() - start;

    for (int i = 0; i < sink_count; i++)
        check_delivery(&sinks[i], sent);
    printf("lines=%" PRIu64 "\nthroughput=%f\n", sent.count, sent.count / seconds);
    printf("bandwidth=%f\n", bytes / seconds / 1e6);
    free(chunks);
}
