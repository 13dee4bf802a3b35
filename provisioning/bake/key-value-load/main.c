/* usage: tb-PROTOCOL-load fill|run PORT SERVERS. The rest comes from the workload's variables. */
#include "load.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define FILL_BYTES 65536 /* in one batch */

struct settings settings;

static const char *read_variable(const char *name)
{
    const char *text = getenv(name);

    if (!text)
        fail("%s is not set", name);
    return text;
}

static void read_settings(char **arguments)
{
    settings.address = read_variable("TB_ARM_ADDRESS");
    settings.port = atol(arguments[0]);
    settings.servers = atol(arguments[1]);
    settings.keys = (atol(read_variable("TB_KEYS")) + settings.servers - 1) / settings.servers;
    settings.value_size = atol(read_variable("TB_VALUE_SIZE"));
}

static void fill(void)
{
    settings.pipeline = 1 + FILL_BYTES / (settings.value_size + 64);
    for (long server = 0; server < settings.servers; server++) {
        struct connection connection = {0};

        open_connection(&connection, server);
        for (long key = 0; key < settings.keys; key++) {
            add_request(&connection, WRITE, key);
            if (connection.asked == settings.pipeline)
                await_answers(&connection);
        }
        await_answers(&connection);
    }
}

/* The first request is not timed: it pays for the server's setting up of the connection. */
static struct connection *connect_all(void)
{
    struct connection *connections = allocate(settings.connections, sizeof *connections);
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    for (long number = 0; number < settings.connections; number++) {
        open_connection(&connections[number], number);
        add_request(&connections[number], READ, 0);
        send_more(&connections[number]);
    }
    for (long number = 0; number < settings.connections; number++)
        await_answers(&connections[number]);
    return connections;
}

static void run(void)
{
    static struct tally total;
    double span;

    settings.write_percent = atol(read_variable("TB_WRITE_PERCENT"));
    settings.pipeline = atol(read_variable("TB_PIPELINE"));
    settings.connections = atol(read_variable("TB_CONNECTIONS"));
    settings.rate = atol(read_variable("TB_RATE"));
    settings.seconds = atof(read_variable("TB_SECONDS"));
    run_trial(connect_all(), &total);

    if (settings.rate) {
        /* From the first answer, so that a far server which keeps up shows the offered rate. */
        span = fmax(total.last - total.first + (double)settings.pipeline / settings.rate,
                    (double)count_due() / settings.rate);
        print_histogram("latencies", total.latencies);
        print_histogram("unanswered", total.unanswered);
    } else {
        /* Until the last answer, or a long batch that the end cuts in two would count for nothing. */
        span = total.last;
        printf("closed_loop_p50=%f\n", 1e3 * find_percentile(total.latencies, 0.5 * total.answers));
        printf("closed_loop_p99=%f\n", 1e3 * find_percentile(total.latencies, 0.99 * total.answers));
    }
    printf("throughput=%.3f\n", total.answers / span);
    printf("requests=%.0f\n", total.answers + settings.connections);
    if (total.overslept > 0.03)
        printf("limited=1\n");
}

int main(int count, char **arguments)
{
    if (count != 4 || (strcmp(arguments[1], "fill") && strcmp(arguments[1], "run")))
        fail("usage: tb-PROTOCOL-load fill|run PORT SERVERS");
    read_settings(arguments + 2);
    prepare_messages();
    if (strcmp(arguments[1], "fill"))
        run();
    else
        fill();
    return EXIT_SUCCESS;
}
