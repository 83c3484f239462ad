// build: gcc -O2 -g -pthread {src} -o {exe} -lrt
// Does its work in a thread that the C library starts by itself.
#include "../work.h"

#include <signal.h>
#include <unistd.h>

static void work(union sigval unused)
{
    (void)unused;
    hot_spot(0.2);
    exit(0);
}

int main(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = work};
    timer_t timer;
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "no timer");
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    pause();
}
