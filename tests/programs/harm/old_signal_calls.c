// build: gcc -O2 -g -w {src} -o {exe}
// Treats a signal as fatal, through each of the C library's older ways to set a handler.
#define _GNU_SOURCE
#include "../work.h"

#include <signal.h>
#include <unistd.h>

sighandler_t bsd_signal(int signo, sighandler_t handler);

static void die(int signo)
{
    _exit(signo);
}

int main(void)
{
    sighandler_t (*const setters[])(int, sighandler_t) = {sigset, bsd_signal, ssignal, sysv_signal};
    for (size_t i = 0; i < sizeof setters / sizeof *setters; i++) {
        require(setters[i](SIGURG, die) == SIG_DFL, "there was a handler");
        hot_spot(0.03);
        require(setters[i](SIGURG, SIG_DFL) == die, "the handler reads back wrong");
    }
    require(sigset(SIGURG, SIG_HOLD) == SIG_DFL && sigset(SIGURG, die) == SIG_HOLD, "it was not held");
    require(sigignore(SIGURG) == 0 && signal(SIGURG, SIG_DFL) == SIG_IGN, "it was not ignored");
    hot_spot(0.03);
    puts("ok");
}
