/* file-copy: read a block of one file and write it to another, both in the page cache. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "micro.h"

#define BLOCK_BYTES 4096
/* 1 MiB a file, which is too little to start write-back. */
#define FILE_BLOCKS 256

static int source, target;
static uint64_t copied;

/* The file has no name, so a trial that is killed leaves nothing behind. */
static int open_scratch_file(void)
{
    const char *folder = getenv("TB_SCRATCH") ?: "/tmp";
    char *path;

    require(asprintf(&path, "%s/tb-micro-XXXXXX", folder) >= 0, "asprintf");
    int file = mkstemp(path);
    if (file < 0)
        fail("cannot create a file in %s: %s; check TB_SCRATCH", folder, strerror(errno));
    require(unlink(path) == 0, "unlink");
    free(path);
    return file;
}

static void read_block(int file, uint64_t index, void *block)
{
    require(pread(file, block, BLOCK_BYTES, index * BLOCK_BYTES) == BLOCK_BYTES, "read");
}

static void write_block(int file, uint64_t index, const void *block)
{
    require(pwrite(file, block, BLOCK_BYTES, index * BLOCK_BYTES) == BLOCK_BYTES, "write");
}

/* No two blocks are alike, and none is all zeros. */
static void fill_block(uint64_t index, char *block)
{
    memset(block, 'x', BLOCK_BYTES);
    memcpy(block, &index, sizeof index);
}

static void prepare(void)
{
    static const char zeros[BLOCK_BYTES];
    char block[BLOCK_BYTES];

    source = open_scratch_file();
    target = open_scratch_file();
    for (uint64_t index = 0; index < FILE_BLOCKS; index++) {
        fill_block(index, block);
        write_block(source, index, block);
        /* Otherwise the first pass would pay for allocation, and a slow arm makes fewer passes. */
        write_block(target, index, zeros);
    }
}

static void run(uint64_t count)
{
    char block[BLOCK_BYTES];

    for (; count--; copied++) {
        read_block(source, copied % FILE_BLOCKS, block);
        write_block(target, copied % FILE_BLOCKS, block);
    }
}

static void finish(struct timing *timing)
{
    char expected[BLOCK_BYTES], found[BLOCK_BYTES];

    (void)timing;
    for (uint64_t index = 0; index < FILE_BLOCKS && index < copied; index++) {
        fill_block(index, expected);
        read_block(target, index, found);
        if (memcmp(expected, found, BLOCK_BYTES) != 0)
            fail("the copy differs from its source");
    }
}

const struct benchmark file_copy_benchmark = {
    .name = "file-copy", .prepare = prepare, .run = run, .finish = finish};
