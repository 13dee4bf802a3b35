/* Check the relay's own copy of a trial against the trailer that ends it. */
#include <inttypes.h>
#include <stdlib.h>

#include "relay.h"

void audit(const char *copy, double patience)
{
    FILE *file = open_to_read(copy);
    struct tally stored = {0}, sent;
    double deadline = 0;
    char *line = NULL;
    size_t room = 0;

    for (;;) {
        ssize_t length = getline(&line, &room, file);

        if (length > 0 && line[length - 1] == '\n') {
            if (sscanf(line, TRAILER, &sent.count, &sent.digest) == 2)
                break;
            stored.count++;
            stored.digest += hash_more(HASH_START, line, length);
            continue;
        }
        /* The relay may still be writing: go back to the start of an unfinished line. */
        if (!deadline)
            deadline = read_clock() + patience;
        if (read_clock() > deadline)
            fail("the relay's own copy stops short, after %" PRIu64 " lines", stored.count);
        clearerr(file);
        fseek(file, length > 0 ? -length : 0, SEEK_CUR);
        nap();
    }
    if (stored.count != sent.count)
        fail("the relay's own copy has %" PRIu64 " of %" PRIu64 " lines", stored.count, sent.count);
    if (stored.digest != sent.digest)
        fail("the relay's own copy differs from the lines that were sent");
    printf("stored=%" PRIu64 "\n", stored.count);
    free(line);
    fclose(file);
}
