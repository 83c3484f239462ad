// build: gcc -O2 -g -pthread {src} -o {exe}
// Starts more idle threads than a small channel has blocks, and then one that works.
#include "../work.h"

#include <pthread.h>
#include <unistd.h>

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void *work(void *unused)
{
    hot_spot(0.2);
    return unused;
}

int main(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_t thread;
    for (int i = 0; i < 4200; i++)
        require(pthread_create(&thread, &small, idle, NULL) == 0, "too few threads are allowed");
    usleep(700000); // longer than the collector ever sleeps
    require(pthread_create(&thread, NULL, work, NULL) == 0, "too few threads are allowed");
    pthread_join(thread, NULL);
}
