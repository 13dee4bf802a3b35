#include <stdlib.h>
#include <string.h>

#include "relay.h"

#define USAGE_STATUS 2
#define MOST_PATIENCE 3600

static const char usage[] =
    "usage: tb-log-relay sink PORT CERTIFICATE KEY\n"
    "           be sink 0, with TLS, on PORT, and plain sinks 1 to 3 on the next ports\n"
    "       tb-log-relay ship LOG ADDRESS PORT FIRST_SINK SINKS PATIENCE\n"
    "           send LOG to a relay for TB_SECONDS, and check what reaches those sinks\n"
    "       tb-log-relay audit FILE PATIENCE\n"
    "           check a relay's own copy of one trial\n"
    "       tb-log-relay probe ADDRESS PORT\n"
    "           succeed if something listens there\n"
    "PATIENCE is the seconds to wait for a missing line.\n";

static int parse_port(const char *text)
{
    return parse_whole("PORT", text, 1, UINT16_MAX);
}

static double parse_patience(const char *text)
{
    return parse_whole("PATIENCE", text, 1, MOST_PATIENCE);
}

int main(int argc, char **argv)
{
    if (argc == 5 && !strcmp(argv[1], "sink")) {
        run_sink(parse_whole("PORT", argv[2], 1, UINT16_MAX - SINK_PORTS + 1), argv[3], argv[4]);
    } else if (argc == 8 && !strcmp(argv[1], "ship")) {
        int first = parse_whole("FIRST_SINK", argv[5], 0, SINK_PORTS - 1);
        int sinks = parse_whole("SINKS", argv[6], 1, SINK_PORTS - first);
        double patience = parse_patience(argv[7]);

        ship(argv[2], connect_to(argv[3], parse_port(argv[4])), first, sinks, patience);
    } else if (argc == 4 && !strcmp(argv[1], "audit")) {
        audit(argv[2], parse_patience(argv[3]));
    } else if (argc == 4 && !strcmp(argv[1], "probe")) {
        connect_to(argv[2], parse_port(argv[3]));
    } else {
        fputs(usage, stderr);
        return USAGE_STATUS;
    }
    return EXIT_SUCCESS;
}
