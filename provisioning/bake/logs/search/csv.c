/* A lookup table that stays in its file: memory holds only the place of each key's row. */
#include <stdlib.h>
#include <string.h>

#include "logs.h"

#define LONGEST_ROW 256

struct place {
    char name[sizeof((struct user *)0)->name];
    long offset;
};

static FILE *table;
static struct place *places;
static size_t place_count;

/* The row's length in bytes, or 0 at the end of the table. */
int read_user(FILE *file, struct user *user)
{
    char row[LONGEST_ROW];

    if (!fgets(row, sizeof row, file))
        return 0;
    if (sscanf(row, "%31[^,],%31[^,],", user->name, user->department) != 2)
        fail("users.csv has a row without a name and a department; rebuild the image");
    return strlen(row);
}

/* A place starts with its name, so this also compares a bare name with a place. */
static int compare_names(const void *one, const void *other)
{
    return strcmp(one, other);
}

static void open_table(void)
{
    char *path = corpus_file("users.csv");
    struct user user;
    size_t room = 0;
    int length;

    table = open_to_read(path);
    for (long offset = 0; (length = read_user(table, &user)); offset += length) {
        if (place_count == room)
            places = resize(places, room = 2 * room + 1, sizeof *places);
        strcpy(places[place_count].name, user.name);
        places[place_count++].offset = offset;
    }
    if (!place_count)
        fail("%s is empty; rebuild the image", path);
    qsort(places, place_count, sizeof *places, compare_names);
    free(path);
}

const char *department_from_csv(const char *name)
{
    static struct user user;

    if (!table)
        open_table();
    struct place *place = bsearch(name, places, place_count, sizeof *places, compare_names);
    if (!place || fseek(table, place->offset, SEEK_SET) || !read_user(table, &user))
        return NULL;
    return user.department;
}
