/* The generator's questions, and the check of each answer against its own. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "logs.h"

static const struct {
    const char *name;
    struct tally (*run)(const char *argument);
} tasks[] = {
    {"index", index_bucket},          {"search", find_events},
    {"statistics", find_statistics},  {"csv-lookup", look_up_in_csv},
    {"kv-lookup", look_up_in_valkey}, {"summary", build_summary},
};

struct questions read_questions(const char *name)
{
    char *file_name = format_text("%s.questions", name), *path = corpus_file(file_name);
    FILE *file = open_to_read(path);
    struct questions questions = {0};
    struct question next;
    int fields;

    while ((fields = fscanf(file, "%31s %63s %" SCNu64 " %" SCNu64, next.task, next.argument,
                            &next.expected.count, &next.expected.digest)) == 4) {
        questions.each = resize(questions.each, questions.count + 1, sizeof next);
        questions.each[questions.count++] = next;
    }
    if (fields != EOF || !questions.count)
        fail("line %zu of %s is not a question; rebuild the image", questions.count + 1, path);
    fclose(file);
    free(path);
    free(file_name);
    return questions;
}

void ask(const struct question *question)
{
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        if (strcmp(tasks[i].name, question->task))
            continue;
        struct tally found = tasks[i].run(question->argument);
        if (found.count != question->expected.count)
            fail("%s %s gave %" PRIu64 " rows instead of %" PRIu64, question->task,
                 question->argument, found.count, question->expected.count);
        if (found.digest != question->expected.digest)
            fail("%s %s gave wrong values", question->task, question->argument);
        return;
    }
    fail("there is no task '%s'; rebuild the image", question->task);
}
