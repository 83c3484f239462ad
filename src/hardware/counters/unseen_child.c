#include "hardware/counters/unseen_child.h"

#include "base/syscall.h"
#include "base/words.h"

#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 32 << 10 };

struct start {
    char *const *command;
    char **environment;
    int fd;
};

// With no exit signal, only a wait with __WCLONE or __WALL sees the child: clone(2).
static void call_in_child(int (*function)(void *), struct start *start, char *stack)
{
    int pid = clone(function, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, start);
    if (pid > 0)
        SYSCALL(wait4, pid, NULL, __WALL, NULL);
}

static int execute(void *untyped)
{
    const struct start *start = untyped;
    SYSCALL(fcntl, start->fd, F_SETFD, 0);
    return (int)SYSCALL(execve, start->command[0], start->command, start->environment);
}

// execve(2) resets the exit signal to SIGCHLD, so a process that does not call it stands between.
static int stand_between(void *start)
{
    static _Alignas(16) char stack[STACK_BYTES];
    call_in_child(execute, start, stack);
    return 0;
}

void unseen_child_run(char *const *command, int fd)
{
    static _Alignas(16) char stack[STACK_BYTES];
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **environment = calloc(count + 1, sizeof *environment);
    if (!environment)
        return;
    for (size_t i = 0; i < count; i++)
        if (!text_after(environ[i], "LD_PRELOAD="))
            environment[kept++] = environ[i];
    // The children share the job's memory, so none of its handlers may run in them.
    uint64_t all = UINT64_MAX, before;
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    call_in_child(stand_between, &(struct start){command, environment, fd}, stack);
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    free(environment);
}
