/* The receiving nodes: they count and hash lines, which costs far less than relaying them. */
#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "relay.h"

#define READ_SIZE 65536

static const char *tls_error(void)
{
    return ERR_error_string(ERR_get_error(), NULL);
}

static SSL_CTX *load_identity(const char *certificate, const char *key)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());

    if (!context || SSL_CTX_use_certificate_file(context, certificate, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1)
        fail("cannot load %s and %s: %s", certificate, key, tls_error());
    /* A relay never reads, so a ticket would lie in its socket for good. */
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, 1);
    return context;
}

static int listen_on(int port)
{
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(port)};
    int on = 1, listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (bind(listener, (struct sockaddr *)&any, sizeof any) || listen(listener, SOMAXCONN))
        fail("cannot listen on port %d: %m", port);
    return listener;
}

static void receive(int connection, SSL_CTX *identity, struct arrivals *arrivals)
{
    static char bytes[READ_SIZE];
    struct line_counter counter = {.hash = HASH_START};
    SSL *tls = identity ? SSL_new(identity) : NULL;

    if (identity && (!tls || !SSL_set_fd(tls, connection) || SSL_accept(tls) != 1))
        fail("no TLS handshake: %s", tls_error());
    for (;;) {
        int length = tls ? SSL_read(tls, bytes, READ_SIZE) : read(connection, bytes, READ_SIZE);

        if (length <= 0)
            return;
        count_lines(&counter, bytes, length);
        arrivals->digest += counter.whole.digest;
        arrivals->count += counter.whole.count;
        counter.whole = (struct tally){0};
    }
}

void run_sink(int first_port, const char *certificate, const char *key)
{
    SSL_CTX *identity = load_identity(certificate, key);
    struct arrivals *arrivals = map_arrivals(true);
    struct pollfd listeners[SINK_PORTS];

    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < SINK_PORTS; i++)
        listeners[i] = (struct pollfd){.fd = listen_on(first_port + i), .events = POLLIN};
    while (poll(listeners, SINK_PORTS, -1) > 0) {
        for (int i = 0; i < SINK_PORTS; i++) {
            int connection = listeners[i].revents ? accept(listeners[i].fd, NULL, NULL) : -1;

            if (connection < 0)
                continue;
            if (!fork()) {
                receive(connection, i ? NULL : identity, &arrivals[i]);
                exit(EXIT_SUCCESS);
            }
            close(connection);
        }
    }
    fail("cannot wait for connections: %m");
}
