// build: gcc -O2 -g {src} -o {exe} -lrt
// Does what a kernel before 5.10 can: raises the sampler's signal inside a blocking call. Prints how each
// ended.
#define _GNU_SOURCE
#include "../work.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>

static void intrude_soon(void)
{
    timer_t timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG, .sigev_value.sival_int = 0x736f6e64};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, NULL);
}

int main(void)
{
    intrude_soon();
    printf("%d ", poll(NULL, 0, 60));
    intrude_soon();
    printf("%d ", select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 60000}));
    intrude_soon();
    printf("%d ", epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 60));
    intrude_soon();
    printf("%d\n", nanosleep(&(struct timespec){.tv_nsec = 60000000}, NULL));
    hot_spot(0.1);
}
