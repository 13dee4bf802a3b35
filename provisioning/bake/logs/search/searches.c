/* Searches of the baked index. answers.py works out the same rows without SQL. */
#include <stdlib.h>

#include "logs.h"

#define HITS " FROM events WHERE events MATCH ?1"
#define FIELD(name) "field(line, ' " name "=')"
#define NUMBER(name) "CAST(" FIELD(name) " AS INTEGER)"
#define TOTALS "count(*), sum(" NUMBER("bytes") ")"
#define BY_DEPARTMENT(function) \
    "SELECT " function "(" FIELD("user") "), " TOTALS HITS " GROUP BY 1"

/* Opened on first use, because a connection must not cross a fork. */
static sqlite3 *baked_index(void)
{
    static sqlite3 *database;

    if (!database) {
        char *path = corpus_file("events.db");

        database = open_database(path, SQLITE_OPEN_READONLY);
        free(path);
    }
    return database;
}

struct tally find_events(const char *word)
{
    return query(baked_index(), "SELECT " FIELD("id") ", " FIELD("bytes") HITS, word);
}

struct tally find_statistics(const char *word)
{
    return query(baked_index(),
                 "SELECT " FIELD("page") ", " TOTALS ", max(" NUMBER("ms") "), "
                 "count(DISTINCT " FIELD("user") ")" HITS " GROUP BY 1",
                 word);
}

struct tally look_up_in_csv(const char *word)
{
    return query(baked_index(), BY_DEPARTMENT("csv_department"), word);
}

struct tally look_up_in_valkey(const char *word)
{
    return query(baked_index(), BY_DEPARTMENT("valkey_department"), word);
}

/* The answer is read back from the summary's own file. */
struct tally build_summary(const char *word)
{
    char *path = scratch_database(), *source = corpus_file("events.db");
    sqlite3 *summary = open_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);

    query(summary, "ATTACH ?1 AS source", source);
    execute(summary, "PRAGMA source.cache_size = -256;"
                     "CREATE TABLE summary (hour, page, status, events, bytes,"
                     " PRIMARY KEY (page, hour, status))");
    query(summary,
          "INSERT INTO summary SELECT substr(line, 8, 13), " FIELD("page") ", " FIELD("status")
          ", " TOTALS HITS " GROUP BY 1, 2, 3",
          word);
    struct tally rows = query(summary, "SELECT * FROM summary", NULL);
    close_and_remove(summary, path);
    free(source);
    return rows;
}
