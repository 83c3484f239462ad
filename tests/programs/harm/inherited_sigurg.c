// build: gcc -O2 -g {src} -o {exe} -ldl
// Blocks or ignores the signal that sonde samples with, and expects the programs that it starts to inherit
// that.
#define _GNU_SOURCE
#include "../work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKED = 1, IGNORED = 2, STATES = 4 };

static int get_state(void)
{
    sigset_t mask;
    struct sigaction action;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaction(SIGURG, NULL, &action);
    return (sigismember(&mask, SIGURG) ? BLOCKED : 0) | (action.sa_handler == SIG_IGN ? IGNORED : 0);
}

static void set_state(int state)
{
    sigset_t urgent;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    sigprocmask(state & BLOCKED ? SIG_BLOCK : SIG_UNBLOCK, &urgent, NULL);
    signal(SIGURG, state & IGNORED ? SIG_IGN : SIG_DFL);
}

static void expect_inherited(int state)
{
    int status;
    require(wait(&status) > 0 && WEXITSTATUS(status) == state, "a new program has the wrong state");
}

static void start_programs(int state, char **command, char **environment)
{
    if (fork() == 0)
        _exit(execve(command[0], command, environment));
    expect_inherited(state);
    require(posix_spawn(NULL, command[0], NULL, NULL, command, environment) == 0, "posix_spawn failed");
    expect_inherited(state);
#if __GLIBC_PREREQ(2, 34)
    if (fork() == 0)
        _exit(execveat(open(command[0], O_RDONLY), "", command, environment, AT_EMPTY_PATH));
    expect_inherited(state);
#endif
#if __GLIBC_PREREQ(2, 39)
    require(pidfd_spawn(&(int){0}, command[0], NULL, NULL, command, environment) == 0, "pidfd_spawn failed");
    expect_inherited(state);
#else
    require(!dlsym(RTLD_DEFAULT, "pidfd_spawn"), "a function that the C library lacks seems to exist");
#endif
    for (volatile int other = 0; other < STATES; other++) {
        if (vfork() == 0) {
            set_state(other);
            _exit(execve(command[0], command, environment));
        }
        expect_inherited(other);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return get_state();
    char *command[] = {argv[0], "tell", NULL};
    for (int state = 0; state < STATES; state++) {
        set_state(state);
        start_programs(state, command, environ);
        start_programs(state, command, (char *[]){NULL});
        execv("/no/such/program", command);
        require(get_state() == state, "its own state has changed");
    }
    hot_spot(0.1);
    puts("ok");
}
