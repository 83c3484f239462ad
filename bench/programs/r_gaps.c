// For interrupted.R. It adds up the gaps between its calls, which R's own clock is too slow to see.
#include <pthread.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_GAP_NS = 3000 };

void *note_gap(void *anything);
void take_lost_share(double *share);
void start_idle_threads(const int *count);

static int64_t start_ns, before_ns, lost_ns;

void *note_gap(void *anything)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ns = now.tv_sec * 1000000000 + now.tv_nsec;
    if (!start_ns)
        start_ns = now_ns;
    else if (now_ns - before_ns > LEAST_GAP_NS)
        lost_ns += now_ns - before_ns;
    before_ns = now_ns;
    return anything;
}

void take_lost_share(double *share)
{
    *share = (double)lost_ns / (double)(before_ns - start_ns);
    start_ns = lost_ns = 0;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

void start_idle_threads(const int *count)
{
    for (int i = 0; i < *count; i++)
        pthread_create(&(pthread_t){0}, NULL, idle, NULL);
}
