// build: gcc -O2 -g -pthread {src} -o {exe}
// A thread-per-task program that starts 5,000 threads in small batches.
// Each lives for far less than one scheduler tick, yet together they are the whole run.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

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

enum { TASKS = 5000, BATCH = 10 };

static void *thread_main(void *task)
{
    hot_spot(100000);
    return task;
}

int main(void)
{
    for (long first = 0; first < TASKS; first += BATCH) {
        pthread_t threads[BATCH];
        for (long i = 0; i < BATCH; i++)
            require(pthread_create(&threads[i], NULL, thread_main, (void *)(first + i)) == 0,
                    "cannot start a thread");
        for (long i = 0; i < BATCH; i++) {
            void *result;
            require(pthread_join(threads[i], &result) == 0 && (long)result == first + i,
                    "a task's result was lost");
        }
    }
    puts("ok");
}
