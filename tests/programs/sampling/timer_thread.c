// build: gcc -O2 -g -pthread {src} -o {exe} -lrt
// Does its work in threads that the C library starts by itself, each too short to be sampled from outside.
#include "../work.h"

#include <semaphore.h>
#include <signal.h>

static sem_t done;

static void work(union sigval unused)
{
    (void)unused;
    hot_spot(0.002);
    sem_post(&done);
}

int main(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = work};
    timer_t timer;
    sem_init(&done, 0, 0);
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "no timer");
    for (int i = 0; i < 100; i++) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
        while (sem_wait(&done) != 0)
            continue;
    }
}
