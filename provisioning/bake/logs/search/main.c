#include <stdlib.h>
#include <string.h>

#include "logs.h"

#define USAGE_STATUS 2

static const char *corpus;

char *corpus_file(const char *name)
{
    return format_text("%s/%s", corpus, name);
}

int main(int argc, char **argv)
{
    corpus = argc > 2 ? argv[2] : NULL;
    if (argc == 3 && !strcmp(argv[1], "build")) {
        build_index();
    } else if (argc == 3 && !strcmp(argv[1], "load")) {
        load_valkey();
    } else if (argc == 4 && !strcmp(argv[1], "measure")) {
        measure(argv[3]);
    } else {
        fputs("usage: tb-logs build CORPUS          index the folder's log\n"
              "       tb-logs load CORPUS           put its users into Valkey at VALKEY_PORT\n"
              "       tb-logs measure CORPUS NAME   ask NAME.questions for TB_SECONDS\n",
              stderr);
        return USAGE_STATUS;
    }
    return EXIT_SUCCESS;
}
