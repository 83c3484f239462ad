// Asks for the counters that its argument names, and prints what a program could notice of that.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static volatile sig_atomic_t signals, forks;

static void on_child(int signo)
{
    signals += signo == SIGCHLD;
}

static void on_fork(void)
{
    forks++;
}

int main(int count, char **arguments)
{
    signal(SIGCHLD, on_child);
    pthread_atfork(on_fork, NULL, NULL);
    int result = count > 1 ? sonde_start(arguments[1]) : 0;
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("random %ld, variable %d, ignored %d, blocked %d, signals %d, forks %d, children %d\n", random(),
           getenv("PAPI_WAS_HERE") != NULL, signal(SIGUSR1, SIG_DFL) == SIG_IGN, sigismember(&mask, SIGTERM),
           signals, forks, waitpid(-1, NULL, WNOHANG | __WALL) >= 0 || errno != ECHILD);
    return result != 0;
}
