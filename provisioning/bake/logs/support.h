/* What tb-logs and tb-log-relay share. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define HASH_START UINT64_C(0xcbf29ce484222325)

/* Rows or lines in any order: how many they are, and the sum of their hashes. */
struct tally {
    uint64_t count, digest;
};

/* Print a `problem=` line and exit. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

uint64_t hash_more(uint64_t hash, const void *bytes, size_t length);
double read_clock(void);
long parse_whole(const char *what, const char *text, long least, long most);
double trial_seconds(void);
const char *required_setting(const char *name);

/* The caller owns the result. */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *resize(void *array, size_t count, size_t size);
FILE *open_to_read(const char *path);
int connect_to(const char *address, int port);
void send_all(int socket, const void *bytes, size_t length);
