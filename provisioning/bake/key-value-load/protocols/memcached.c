/* The text protocol. */
#include "load.h"

#define KEY "key:" KEY_DIGITS
#define VALUE "%ld\r\n%s\r\n"

const char *const request_formats[KINDS] = {
    [READ] = "get " KEY "\r\n",
    [WRITE] = "set " KEY " 0 0 " VALUE,
};
const char *const answer_formats[KINDS] = {
    [READ] = "VALUE " KEY " 0 " VALUE "END\r\n",
    [WRITE] = "STORED\r\n",
};
