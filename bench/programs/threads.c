// threads COUNT THREAD_MS MAIN_MS: starts COUNT threads that each compute for THREAD_MS and then wait,
// while the main thread computes for MAIN_MS. Prints the resident bytes while all are still alive.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t all_done;
static long thread_ms;

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void compute(long length_ms)
{
    volatile double sum = 0;
    while (cpu_ms() < length_ms)
        for (int i = 0; i < 20000; i++)
            sum += i;
}

static void *work(void *unused)
{
    compute(thread_ms);
    pthread_barrier_wait(&all_done);
    pause();
    return unused;
}

// The figure in /proc/self/status lags by some pages for each thread.
static int print_resident_bytes(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file)
        return 1;
    char line[200];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "Rss:", 4) == 0)
            printf("%ld\n", strtol(line + 4, NULL, 10) * 1024);
    return fclose(file) != 0;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    thread_ms = strtol(argv[2], NULL, 10);
    pthread_barrier_init(&all_done, NULL, count + 1);
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL))
            return 1;
    }
    compute(strtol(argv[3], NULL, 10));
    pthread_barrier_wait(&all_done);
    return print_resident_bytes();
}
