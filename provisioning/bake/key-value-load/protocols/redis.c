/* RESP2. */
#include "load.h"

#define KEY "$12\r\nkey:" KEY_DIGITS "\r\n"
#define VALUE "$%ld\r\n%s\r\n"

const char *const request_formats[KINDS] = {
    [READ] = "*2\r\n$3\r\nGET\r\n" KEY,
    [WRITE] = "*3\r\n$3\r\nSET\r\n" KEY VALUE,
};
const char *const answer_formats[KINDS] = {[READ] = VALUE, [WRITE] = "+OK\r\n"};
