/* Reading the log into a full-text index. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "logs.h"

#define EVENTS_PER_COMMIT 250

static atomic_ulong unshared_count;
atomic_ulong *indexed_events = &unshared_count;

static sqlite3 *index_lines(const char *path, long offset, long limit)
{
    char *log_path = corpus_file("events.log"), *line = NULL;
    FILE *log = open_to_read(log_path);
    sqlite3 *database = open_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    size_t room = 0;
    ssize_t length;

    execute(database, "BEGIN; CREATE VIRTUAL TABLE events USING fts5(line)");
    sqlite3_stmt *insert = prepare(database, "INSERT INTO events VALUES (?1)");
    fseek(log, offset, SEEK_SET);
    for (long done = 0; done < limit && (length = getline(&line, &room, log)) > 0;) {
        sqlite3_bind_text(insert, 1, line, length - 1, SQLITE_STATIC);
        sqlite3_step(insert);
        if (sqlite3_reset(insert))
            fail("cannot index into %s: %s", path, sqlite3_errmsg(database));
        ++*indexed_events;
        if (++done % EVENTS_PER_COMMIT == 0)
            execute(database, "COMMIT; BEGIN");
    }
    sqlite3_finalize(insert);
    execute(database, "COMMIT");
    fclose(log);
    free(line);
    free(log_path);
    return database;
}

void build_index(void)
{
    char *path = corpus_file("events.db");

    unlink(path);
    sqlite3 *database = index_lines(path, 0, LONG_MAX);
    execute(database, "INSERT INTO events (events) VALUES ('optimize'); VACUUM");
    sqlite3_close(database);
    free(path);
}

/*
 * Each bucket is a new index, so that no trial works on a larger one than the last did. The
 * answer counts a word that is in every line, and lists the errors.
 */
struct tally index_bucket(const char *extent)
{
    long offset, count;

    if (sscanf(extent, "%ld+%ld", &offset, &count) != 2)
        fail("'%s' is not OFFSET+LINES; rebuild the image", extent);
    char *path = scratch_database();
    sqlite3 *bucket = index_lines(path, offset, count);
    struct tally rows = query(bucket,
                              "SELECT 'all', count(*) FROM events('shop') UNION ALL "
                              "SELECT field(line, ' id='), field(line, ' bytes=') "
                              "FROM events('error')",
                              NULL);
    close_and_remove(bucket, path);
    return rows;
}
