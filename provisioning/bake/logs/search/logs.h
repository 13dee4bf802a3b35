/* tb-logs: index and search a corpus from generate.py, and check every answer. */
#pragma once

#include <sqlite3.h>
#include <stdatomic.h>

#include "support.h"

/* main.c */
char *corpus_file(const char *name);

/* questions.c */
struct question {
    char task[32], argument[64];
    struct tally expected;
};
struct questions {
    struct question *each;
    size_t count;
};
struct questions read_questions(const char *name);
void ask(const struct question *question);

/* database.c */
sqlite3 *open_database(const char *path, int flags);
char *scratch_database(void);
void close_and_remove(sqlite3 *database, char *path);
void execute(sqlite3 *database, const char *sql);
sqlite3_stmt *prepare(sqlite3 *database, const char *sql);
struct tally query(sqlite3 *database, const char *sql, const char *argument);

/* searches.c: each takes a word to search for. */
struct tally find_events(const char *word);
struct tally find_statistics(const char *word);
struct tally look_up_in_csv(const char *word);
struct tally look_up_in_valkey(const char *word);
struct tally build_summary(const char *word);

/* index.c */
extern atomic_ulong *indexed_events;
void build_index(void);
struct tally index_bucket(const char *extent);

/* csv.c and valkey.c: a user's department, valid until the next call, or NULL. */
struct user {
    char name[32], department[32];
};
int read_user(FILE *table, struct user *user);
const char *department_from_csv(const char *name);
const char *department_from_valkey(const char *name);
void load_valkey(void);

/* measure.c */
void measure(const char *name);
