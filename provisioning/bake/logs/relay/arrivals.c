/* The sink and the sender run on one machine, and share their counts through a mapped file. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "relay.h"

#define NAP_NS 1000000

struct arrivals *map_arrivals(bool create)
{
    char *path = format_text("%s/arrivals", required_setting("TB_SCRATCH"));
    size_t size = SINK_PORTS * sizeof(struct arrivals);
    int file = open(path, O_RDWR | (create ? O_CREAT : 0), 0600);

    if (file < 0 || ftruncate(file, size))
        fail("cannot open %s: %m%s", path, create ? "" : "; start the sink first");
    struct arrivals *arrivals = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (arrivals == MAP_FAILED)
        fail("cannot map %s: %m", path);
    close(file);
    free(path);
    return arrivals;
}

void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

void count_lines(struct line_counter *counter, const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', end - bytes);
        const char *next = newline ? newline + 1 : end;

        counter->hash = hash_more(counter->hash, bytes, next - bytes);
        if (newline) {
            counter->whole.count++;
            counter->whole.digest += counter->hash;
            counter->hash = HASH_START;
        }
        bytes = next;
    }
}
