/* The same lookup table in a Valkey server on this machine, one round trip for each key. */
#include <stdlib.h>
#include <string.h>

#include "logs.h"

#define LONGEST_LINE 128
#define USERS_PER_COMMAND 200

static int server;
static FILE *replies;

static const char *read_reply_line(void)
{
    static char line[LONGEST_LINE];

    if (!fgets(line, sizeof line, replies))
        fail("Valkey closed the connection");
    line[strcspn(line, "\r\n")] = '\0';
    return line;
}

/* In the inline form, which suits words without spaces or quotes. */
static const char *call(const char *command)
{
    if (!replies) {
        const char *port = required_setting("VALKEY_PORT");

        server = connect_to("127.0.0.1", parse_whole("VALKEY_PORT", port, 1, UINT16_MAX));
        if (!(replies = fdopen(server, "r")))
            fail("out of memory");
    }
    send_all(server, command, strlen(command));
    const char *reply = read_reply_line();
    if (*reply == '-')
        fail("Valkey refused a command: %s", reply + 1);
    return reply;
}

const char *department_from_valkey(const char *name)
{
    char command[LONGEST_LINE];

    snprintf(command, sizeof command, "GET %.64s\r\n", name);
    return strcmp(call(command), "$-1") ? read_reply_line() : NULL;
}

void load_valkey(void)
{
    char *path = corpus_file("users.csv");
    FILE *table = open_to_read(path);
    struct user user;
    char command[USERS_PER_COMMAND * sizeof user + LONGEST_LINE];

    for (;;) {
        char *end = stpcpy(command, "MSET");
        int count = 0;

        for (; count < USERS_PER_COMMAND && read_user(table, &user); count++)
            end += sprintf(end, " %s %s", user.name, user.department);
        if (!count)
            break;
        strcpy(end, "\r\n");
        call(command);
    }
    fclose(table);
    free(path);
}
