/* Requests and their answers. Every answer is known beforehand, so any other is a miss or an error. */
#include "load.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define HEAD 64 /* bytes of an answer that are compared. They hold its status and its length */
#define BUFFER 16384
#define PATIENCE_SECONDS 45

static struct message {
    char *text;
    size_t length, key_at; /* 0 if it has no key */
} requests[KINDS], answers[KINDS];

static struct message make_message(const char *format, const char *value)
{
    struct message message = {allocate(1, HEAD + strlen(format) + settings.value_size), 0, 0};
    char *key;

    message.length = sprintf(message.text, format, settings.value_size, value);
    if ((key = strstr(message.text, KEY_DIGITS)))
        message.key_at = key - message.text;
    return message;
}

void prepare_messages(void)
{
    char *value = memset(allocate(1, settings.value_size + 1), 'v', settings.value_size);

    for (int kind = 0; kind < KINDS; kind++) {
        requests[kind] = make_message(request_formats[kind], value);
        answers[kind] = make_message(answer_formats[kind], value);
    }
}

static void copy_message(char *to, const struct message *message, size_t length, uint32_t key)
{
    memcpy(to, message->text, length);
    for (int digit = sizeof KEY_DIGITS - 2; message->key_at && digit >= 0; digit--, key >>= 4)
        to[message->key_at + digit] = "0123456789abcdef"[key & 15];
}

void open_connection(struct connection *connection, long number)
{
    struct sockaddr_in server = {
        .sin_family = AF_INET,
        .sin_port = htons(settings.port + number % settings.servers),
    };
    int on = 1;

    if (!inet_pton(AF_INET, settings.address, &server.sin_addr))
        fail("'%s' is not an IPv4 address", settings.address);
    connection->number = number;
    connection->batch = allocate(settings.pipeline, sizeof(struct request));
    connection->text = allocate(settings.pipeline, requests[WRITE].length);
    connection->socket = must(socket(AF_INET, SOCK_STREAM, 0), "make a socket");
    must(setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "set a socket");
    must(connect(connection->socket, (struct sockaddr *)&server, sizeof server), "connect");
}

/* It begins a new batch if the last has all its answers. */
void add_request(struct connection *connection, enum kind kind, long key)
{
    if (connection->answered == connection->asked)
        connection->asked = connection->answered = connection->length = connection->sent = 0;
    connection->batch[connection->asked].kind = kind;
    connection->batch[connection->asked++].key = key;
    copy_message(connection->text + connection->length, &requests[kind], requests[kind].length, key);
    connection->length += requests[kind].length;
}

void send_more(struct connection *connection)
{
    while (connection->sent < connection->length) {
        ssize_t sent = send(connection->socket, connection->text + connection->sent,
                            connection->length - connection->sent, MSG_DONTWAIT | MSG_NOSIGNAL);

        if (sent < 0 && errno == EAGAIN)
            return;
        connection->sent += must(sent, "send to the server");
    }
}

static void refuse(const char *asked, const char *answer, size_t length)
{
    int shown = 0;

    while ((size_t)shown < length && shown < 120 && answer[shown] >= ' ')
        shown++;
    fail("%s was answered with '%.*s'", asked, shown, answer);
}

static void check_head(const struct connection *connection, const char *bytes, size_t length)
{
    const struct request *request = &connection->batch[connection->answered];
    size_t from = connection->received, left = answers[request->kind].length - from;
    size_t compared = length < left ? length : left;
    char head[HEAD];

    copy_message(head, &answers[request->kind], HEAD, request->key);
    if (memcmp(head + from, bytes, compared < HEAD - from ? compared : HEAD - from))
        refuse(request->kind == READ ? "a read missed or failed: it" : "a write failed: it",
               bytes, length);
}

static size_t count_left(const struct connection *connection)
{
    if (connection->answered == connection->asked)
        return 0;
    return answers[connection->batch[connection->answered].kind].length - connection->received;
}

static void consume(struct connection *connection, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t left = count_left(connection), taken = length - at < left ? length - at : left;

        if (!left)
            refuse("a request that was never made", bytes + at, length - at);
        if (connection->received < HEAD)
            check_head(connection, bytes + at, length - at);
        connection->received = taken < left ? connection->received + taken : 0;
        connection->answered += taken == left;
        at += taken;
    }
}

/* Reads all that has come, and returns how many answers that completes. */
long take_answers(struct connection *connection)
{
    long earlier = connection->answered;
    char bytes[BUFFER];

    do {
        /* The kernel can drop the rest of a long value, which spares the driver a copy. */
        size_t left = connection->received < HEAD ? 0 : count_left(connection);
        char *kept = left > BUFFER ? NULL : bytes;
        ssize_t length = recv(connection->socket, kept, kept ? BUFFER : left,
                              MSG_DONTWAIT | (kept ? 0 : MSG_TRUNC));

        if (length < 0 && errno == EAGAIN)
            break;
        if (!must(length, "receive from the server"))
            fail("the server closed a connection");
        consume(connection, kept, length);
    } while (connection->answered < connection->asked);
    return connection->answered - earlier;
}

void await_answers(struct connection *connection)
{
    while (connection->answered < connection->asked) {
        struct pollfd wanted = {connection->socket, POLLIN, 0};

        send_more(connection);
        if (connection->sent < connection->length)
            wanted.events |= POLLOUT;
        if (!must(poll(&wanted, 1, 1000 * PATIENCE_SECONDS), "wait for the server"))
            fail("the server answered nothing for %d s", PATIENCE_SECONDS);
        take_answers(connection);
    }
}
