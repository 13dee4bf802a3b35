#include "support.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#define FNV_PRIME UINT64_C(0x100000001b3)
#define LONGEST_TRIAL 86400

void fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    printf("problem=");
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* FNV-1a, as in answers.py. */
uint64_t hash_more(uint64_t hash, const void *bytes, size_t length)
{
    for (const unsigned char *byte = bytes; length--; byte++)
        hash = (hash ^ *byte) * FNV_PRIME;
    return hash;
}

double read_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

long parse_whole(const char *what, const char *text, long least, long most)
{
    char *end;
    long value = strtol(text, &end, 10);

    if (end == text || *end || value < least || value > most)
        fail("%s is '%s'; give a whole number from %ld to %ld", what, text, least, most);
    return value;
}

const char *required_setting(const char *name)
{
    const char *value = getenv(name);

    if (!value || !*value)
        fail("%s is not set; set it, or run this through twinbench", name);
    return value;
}

double trial_seconds(void)
{
    const char *text = required_setting("TB_SECONDS");
    char *end;
    double seconds = strtod(text, &end);

    if (*end || !(seconds > 0 && seconds <= LONGEST_TRIAL))
        fail("TB_SECONDS is '%s'; give a number above 0, up to %d", text, LONGEST_TRIAL);
    return seconds;
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        fail("out of memory");
    va_end(arguments);
    return text;
}

void *resize(void *array, size_t count, size_t size)
{
    if (!(array = reallocarray(array, count, size)))
        fail("out of memory");
    return array;
}

FILE *open_to_read(const char *path)
{
    FILE *file = fopen(path, "r");

    if (!file)
        fail("cannot read %s: %m", path);
    return file;
}

int connect_to(const char *address, int port)
{
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_port = htons(port)};
    int on = 1, connection = socket(AF_INET, SOCK_STREAM, 0);

    if (inet_pton(AF_INET, address, &peer.sin_addr) != 1)
        fail("'%s' is not an IPv4 address", address);
    if (connection < 0 || connect(connection, (struct sockaddr *)&peer, sizeof peer))
        fail("cannot connect to %s port %d: %m", address, port);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return connection;
}

void send_all(int socket, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        ssize_t sent = send(socket, next, length, MSG_NOSIGNAL);

        if (sent < 0)
            fail("the server stopped taking data: %m");
        next += sent;
        length -= sent;
    }
}
