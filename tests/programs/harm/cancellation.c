// build: gcc -O2 -g -pthread {src} -o {exe}
// Cancels threads that are computing and threads that are asleep, and ends its first thread before the last.
#include "../work.h"

#include <pthread.h>
#include <unistd.h>

static _Atomic int started, cleaned;

static void clean(void *unused)
{
    (void)unused;
    cleaned++;
}

static void *victim(void *computes)
{
    pthread_cleanup_push(clean, NULL);
    started++;
    if (computes)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) {
        SPIN(1000);
        if (!computes)
            sleep(100);
    }
    pthread_cleanup_pop(0);
    return NULL;
}

static void *survivor(void *unused)
{
    hot_spot(0.15);
    puts("ok");
    return unused;
}

int main(void)
{
    pthread_t thread;
    for (long round = 0; round < 40; round++) {
        void *result;
        pthread_create(&thread, NULL, victim, (void *)(round % 2));
        do
            usleep(3000);
        while (started == round);
        pthread_cancel(thread);
        require(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED,
                "a thread was not cancelled");
    }
    require(cleaned == 40, "a clean-up handler did not run");
    pthread_create(&thread, NULL, survivor, NULL);
    pthread_exit(NULL);
}
