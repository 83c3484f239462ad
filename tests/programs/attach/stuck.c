// build: gcc -O1 -g -pthread {src} -o {exe}
// Usage: stuck mutexes|condition|files|timed|alarm|relay   Waits for ever; the last three are no deadlocks.
#define _GNU_SOURCE
#include "../work.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both;
static sem_t never;

static void *take_both(void *first)
{
    pthread_mutex_lock(&mutexes[(long)first]);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&mutexes[1 - (long)first]); // the second mutex
    return NULL;
}

static void *idle(void *is_timed)
{
    if (is_timed)
        sem_timedwait(&never, &(struct timespec){.tv_sec = time(NULL) + 1000});
    sem_wait(&never); // the semaphore
    return NULL;
}

static void lock_both_files(void)
{
    int files[] = {open("first", O_CREAT | O_RDWR, 0600), open("second", O_CREAT | O_RDWR, 0600)};
    require(flock(files[0], LOCK_EX) == 0, "no lock");
    if (fork() == 0) {
        flock(open("second", O_RDWR), LOCK_EX);
        flock(open("first", O_RDWR), LOCK_EX);
    }
    while (flock(files[1], LOCK_EX | LOCK_NB) == 0) {
        flock(files[1], LOCK_UN);
        usleep(1000);
    }
    flock(files[1], LOCK_EX);
}

static void on_alarm(int number)
{
    _exit(number);
}

// Each thread starts the next, and ends.
static void *relay(void *unused)
{
    usleep(200);
    pthread_t next;
    while (pthread_create(&next, NULL, relay, unused) != 0)
        ;
    pthread_detach(next);
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: stuck HOW");
    pthread_t thread;
    pthread_barrier_init(&both, NULL, 2);
    sem_init(&never, 0, 0);
    if (strcmp(argv[1], "alarm") == 0) {
        signal(SIGALRM, on_alarm);
        alarm(1000);
    }
    if (strcmp(argv[1], "relay") == 0)
        relay(NULL);
    for (long i = 0; i < 5 && strcmp(argv[1], "files") != 0; i++)
        pthread_create(&thread, NULL, idle, (void *)(long)(i == 0 && strcmp(argv[1], "timed") == 0));
    for (long i = 0; i < 2 && strcmp(argv[1], "mutexes") == 0; i++)
        pthread_create(&thread, NULL, take_both, (void *)i);
    if (strcmp(argv[1], "files") == 0)
        lock_both_files();
    else
        pthread_join(thread, NULL);
}
