// build: gcc -O1 -g -pthread {src} -o {exe}
// Usage: many_threads COUNT   Starts that many idle threads, and one that works. Then it makes timers of its
// own, and prints how many mappings it has.
#include "../work.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static sem_t started;

static void *idle(void *unused)
{
    sem_post(&started);
    pause();
    return unused;
}

SEPARATE static void *last_thread(void *unused)
{
    hot_spot(0.05);
    return unused;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: many_threads COUNT");
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    sem_init(&started, 0, 0);
    for (int i = 0; i < atoi(argv[1]); i++)
        require(pthread_create(&thread, &small, idle, NULL) == 0, "no thread");
    for (int i = 0; i < atoi(argv[1]); i++)
        sem_wait(&started);
    require(pthread_create(&thread, &small, last_thread, NULL) == 0, "no last thread");
    pthread_join(thread, NULL);
    for (int i = 0; i < 100; i++)
        require(timer_create(CLOCK_MONOTONIC, NULL, &(timer_t){0}) == 0, "no timer");
    hot_spot(0.05);

    FILE *maps = fopen("/proc/self/maps", "r");
    int mappings = 0;
    for (int c; (c = getc(maps)) != EOF;)
        mappings += c == '\n';
    printf("%d\n", mappings);
}
