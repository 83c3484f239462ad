// build: gcc -O2 -g -pthread {src} -o {exe}
// An event loop that installs no signal handlers and so never retries on EINTR.
// It alternates short waits with bursts of work while a second thread only computes.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static void require(int condition, const char *complaint)
{
    if (!condition) {
        puts(complaint);
        exit(1);
    }
}

__attribute__((noipa)) static void hot_spot(long steps)
{
    unsigned long x = 1;
    while (steps-- > 0) {
        x ^= x << 13;
        x ^= x >> 7;
        x ^= x << 17;
    }
    __asm__ volatile("" : : "r"(x));
}

static void *thread_main(void *arg)
{
    hot_spot(350000000);
    return arg;
}

int main(void)
{
    int silent[2], epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    require(pipe(silent) == 0, "pipe failed");
    require(epoll_ctl(epoll, EPOLL_CTL_ADD, silent[0], &event) == 0, "epoll_ctl failed");

    pthread_t thread;
    require(pthread_create(&thread, NULL, thread_main, NULL) == 0, "cannot start a thread");

    for (int round = 0; round < 100; round++) {
        hot_spot(500000);
        require(poll(&(struct pollfd){.fd = silent[0], .events = POLLIN}, 1, 1) == 0, "poll was interrupted");
        hot_spot(500000);
        require(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000}) == 0,
                "select was interrupted");
        hot_spot(500000);
        require(epoll_wait(epoll, &event, 1, 1) == 0, "epoll_wait was interrupted");
        hot_spot(500000);
        require(nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL) == 0, "nanosleep was interrupted");
    }
    pthread_join(thread, NULL);
    puts("ok");
}
