// build: gcc -O2 -g -pthread {src} -o {exe}
// Blocks every signal and takes them with sigwait and signalfd. It expects exactly those that it sent, SIGURG
// too.
#define _GNU_SOURCE
#include "../work.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    int fd = signalfd(-1, &all, SFD_NONBLOCK), signo;
    struct signalfd_siginfo info;
    for (int round = 0; round < 40; round++) {
        hot_spot(0.005);
        sigpending(&pending);
        require(sigisemptyset(&pending), "a stray signal is pending");
        require(read(fd, &info, sizeof info) < 0, "signalfd gave a stray signal");
        require(sigtimedwait(&all, NULL, &(struct timespec){0, 1000}) < 0,
                "sigtimedwait gave a stray signal");
        kill(getpid(), SIGRTMAX);
        require(sigwait(&all, &signo) == 0 && signo == SIGRTMAX, "sigwait gave the wrong signal");
    }
    kill(getpid(), SIGURG);
    hot_spot(0.02);
    require(read(fd, &info, sizeof info) > 0 && info.ssi_signo == SIGURG, "its own SIGURG was lost");
    require(read(fd, &info, sizeof info) < 0, "signalfd gave a stray signal");
    raise(SIGURG);
    require(sigwait(&all, &signo) == 0 && signo == SIGURG, "its own SIGURG was lost");
    puts("ok");
}
