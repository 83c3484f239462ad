// build: cc -O2 -g -fopenmp {src} -o {exe}
#include "cases.h"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

static void even(__attribute__((unused)) bool is_repaired)
{
#pragma omp parallel
    BURN(0.45)
}

static void shared_loop(__attribute__((unused)) bool is_repaired)
{
#pragma omp parallel for
    for (int turn = 0; turn < 64; turn++)
        BURN(0.01)
}

static void uneven_loop(bool is_repaired)
{
    omp_set_schedule(is_repaired ? omp_sched_dynamic : omp_sched_static, 0);
#pragma omp parallel for schedule(runtime)
    for (int turn = 0; turn < 50; turn++)
        BURN(turn < 25 ? 0.002 : 0.032) // uneven
}

static void one_long_piece(bool is_repaired)
{
#pragma omp parallel for schedule(dynamic)
    for (int turn = 0; turn < (is_repaired ? 50 : 3); turn++)
        BURN(is_repaired ? 0.017 : turn ? 0.05 : 0.75) // long piece
}

static void serial(bool is_repaired)
{
#pragma omp parallel
    BURN(is_repaired ? 0.45 : 0.1)
    if (!is_repaired)
        BURN(0.7) // serial
}

static void *work(void *seconds)
{
    BURN(*(double *)seconds)
    return NULL;
}

static void run_pair(void *(*body)(void *), void *argument)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, body, argument);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void serial_before_threads(bool is_repaired)
{
    if (!is_repaired)
        BURN(0.5) // before threads
    run_pair(work, &(double){is_repaired ? 0.45 : 0.1});
}

static void *add_up(void *is_repaired)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static long total;
    REPEAT
    for (long own = 0, i = 1; i <= 100000; i++) {
        own += i;
        KEEP(own);
        if (*(bool *)is_repaired && i % 100000)
            continue;
        pthread_mutex_lock(&lock); // locking
        total += own;
        pthread_mutex_unlock(&lock); // unlocking
        own = 0;
    }
    return NULL;
}

static void locking(bool is_repaired)
{
    run_pair(add_up, &is_repaired);
}

static void *take_both(void *unused)
{
    static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    static _Atomic int tickets, holders;
    int first = tickets++;
    pthread_mutex_lock(&locks[first]);
    BURN(0.05)
    for (holders++; holders < 2;)
        usleep(1000);
    if (first)
        alarm(2);
    pthread_mutex_lock(&locks[!first]); // deadlock
    return unused;
}

static void deadlock(bool is_repaired)
{
    run_pair(take_both, &is_repaired);
}

int main(int count, char **words)
{
    CASE(even);
    CASE(shared_loop);
    CASE(uneven_loop);
    CASE(one_long_piece);
    CASE(serial);
    CASE(serial_before_threads);
    CASE(locking);
    CASE(deadlock);
}
