// build: gcc -O2 -g -pthread {src} -o {exe}
// Until its input ends, makes calls that any signal or stop would make fail or cut short: see signal(7).
#define _GNU_SOURCE
#include "../work.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

static int ends[2];

static void *drain(void *unused)
{
    static char bytes[1 << 16];
    while (read(ends[0], bytes, sizeof bytes) > 0)
        ;
    return unused;
}

int main(void)
{
    static char bytes[1 << 18];
    int set = epoll_create1(0);
    sigset_t none;
    sigemptyset(&none);
    require(pipe(ends) == 0 && pthread_create(&(pthread_t){0}, NULL, drain, NULL) == 0, "no pipe");
    while (poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0) {
        SPIN(300000);
        require(epoll_wait(set, &(struct epoll_event){0}, 1, 1) == 0, "epoll_wait failed");
        require(sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 100000}) < 0 && errno == EAGAIN,
                "sigtimedwait failed");
        require(write(ends[1], bytes, sizeof bytes) == sizeof bytes, "a write was cut short");
    }
    puts("unharmed");
}
