// build: gcc -O2 -g -shared -fPIC {src} -o {exe} -lrt
// A preloaded sampler that uses the wall clock, as sonde must not.
#define _GNU_SOURCE
#include <signal.h>
#include <time.h>

static void on_timer(int signo)
{
    (void)signo;
}

__attribute__((constructor)) static void start(void)
{
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX},
                 &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 4000000}, {0, 4000000}}, NULL);
}
