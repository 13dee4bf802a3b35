/* fork and exec: start a process and wait for its end. */
#include <errno.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "micro.h"

static void wait_for(pid_t child)
{
    int status;

    require(waitpid(child, &status, 0) == child, "waitpid");
    if (!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_OPTION_STATUS)
        fail("a child did not run to its end (wait status %#x)", status);
}

static void fork_children(uint64_t count)
{
    while (count--) {
        pid_t child = fork();
        require(child >= 0, "fork");
        if (child == 0)
            _exit(EXIT_OPTION_STATUS);
        wait_for(child);
    }
}

/* posix_spawn copies no address space, which keeps the cost of `fork` out of this one. */
static void spawn_children(uint64_t count)
{
    char *program = (char *)getauxval(AT_EXECFN);
    char *arguments[] = {program, EXIT_OPTION, NULL};
    char *environment[] = {NULL};

    while (count--) {
        pid_t child;
        errno = posix_spawn(&child, program, NULL, NULL, arguments, environment);
        require(errno == 0, "posix_spawn");
        wait_for(child);
    }
}

const struct benchmark fork_benchmark = {.name = "fork", .run = fork_children};
const struct benchmark exec_benchmark = {.name = "exec", .run = spawn_children};
