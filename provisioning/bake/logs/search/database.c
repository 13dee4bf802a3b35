/* SQLite, with the functions that searches need and every error fatal. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "logs.h"

typedef const char *department_finder(const char *name);

/* field(line, ' name='): the index holds raw lines, and fields are extracted at search time. */
static void extract_field(sqlite3_context *context, int count, sqlite3_value **values)
{
    const char *line = (const char *)sqlite3_value_text(values[0]);
    const char *label = (const char *)sqlite3_value_text(values[1]);
    const char *found = line && label ? strstr(line, label) : NULL;

    (void)count;
    if (found) {
        found += strlen(label);
        sqlite3_result_text(context, found, strcspn(found, " "), SQLITE_TRANSIENT);
    }
}

static void find_department(sqlite3_context *context, int count, sqlite3_value **values)
{
    department_finder *find = (department_finder *)sqlite3_user_data(context);
    const char *name = (const char *)sqlite3_value_text(values[0]);

    (void)count;
    sqlite3_result_text(context, name ? find(name) : NULL, -1, SQLITE_TRANSIENT);
}

sqlite3 *open_database(const char *path, int flags)
{
    sqlite3 *database;

    if (sqlite3_open_v2(path, &database, flags | SQLITE_OPEN_NOMUTEX, NULL))
        fail("cannot open %s: %s", path, sqlite3_errmsg(database));
    sqlite3_create_function(database, "field", 2, SQLITE_UTF8, NULL, extract_field, NULL, NULL);
    sqlite3_create_function(database, "csv_department", 1, SQLITE_UTF8, department_from_csv,
                            find_department, NULL, NULL);
    sqlite3_create_function(database, "valkey_department", 1, SQLITE_UTF8, department_from_valkey,
                            find_department, NULL, NULL);
    /*
     * A real index dwarfs any process's cache, so its pages come from the kernel's. Nothing waits
     * for the disk: that would measure the host's storage, and not the arm.
     */
    execute(database, "PRAGMA cache_size = -256; PRAGMA synchronous = OFF");
    return database;
}

/* A path for a new database that no other process uses. */
char *scratch_database(void)
{
    char *path = format_text("%s/%d.db", required_setting("TB_SCRATCH"), getpid());

    unlink(path);
    return path;
}

void close_and_remove(sqlite3 *database, char *path)
{
    if (sqlite3_close(database) || unlink(path))
        fail("cannot remove %s", path);
    free(path);
}

void execute(sqlite3 *database, const char *sql)
{
    if (sqlite3_exec(database, sql, NULL, NULL, NULL))
        fail("SQLite: %s", sqlite3_errmsg(database));
}

sqlite3_stmt *prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement;

    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL))
        fail("SQLite: %s", sqlite3_errmsg(database));
    return statement;
}

/* Rows are hashed as answers.py hashes them. */
struct tally query(sqlite3 *database, const char *sql, const char *argument)
{
    sqlite3_stmt *statement = prepare(database, sql);
    struct tally rows = {0};

    if (argument)
        sqlite3_bind_text(statement, 1, argument, -1, SQLITE_STATIC);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        uint64_t hash = HASH_START;

        for (int column = 0; column < sqlite3_column_count(statement); column++) {
            const unsigned char *text = sqlite3_column_text(statement, column);

            hash = hash_more(hash, text, sqlite3_column_bytes(statement, column));
            hash = hash_more(hash, "|", 1);
        }
        rows.count++;
        rows.digest += hash;
    }
    if (sqlite3_finalize(statement))
        fail("SQLite: %s", sqlite3_errmsg(database));
    return rows;
}
