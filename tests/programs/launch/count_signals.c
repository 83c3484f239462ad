// build: gcc -O2 -g {src} -o {exe}
// Prints each signal that it gets, until SIGUSR2.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (siginfo_t info; sigwaitinfo(&all, &info) != SIGUSR2;)
        printf("%d %d\n", info.si_signo, info.si_code == SI_QUEUE ? info.si_value.sival_int : 0);
}
