/* pipe: one process writes a message into a pipe and reads it back, so nothing is switched. */
#include <unistd.h>

#include "micro.h"

#define MESSAGE_BYTES 512

static int ends[2];

static void prepare(void)
{
    require(pipe(ends) == 0, "pipe");
}

static void run(uint64_t count)
{
    static uint64_t sent[MESSAGE_BYTES / sizeof(uint64_t)], received[LENGTH(sent)];
    const size_t last = LENGTH(sent) - 1;

    while (count--) {
        sent[last]++;
        require(write(ends[1], sent, sizeof sent) == sizeof sent, "write");
        require(read(ends[0], received, sizeof received) == sizeof received, "read");
        if (received[last] != sent[last])
            fail("the pipe returned another message");
    }
}

const struct benchmark pipe_benchmark = {.name = "pipe", .prepare = prepare, .run = run};
