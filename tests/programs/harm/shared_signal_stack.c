// build: gcc -O2 -g -pthread {src} -o {exe}
// Gives every thread the same alternate stack, which is enough for a handler that reports one crash.
#define _GNU_SOURCE
#include "../work.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static char room[1 << 16];

static void install(void)
{
    stack_t back;
    require(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0, "it was refused");
    require(sigaltstack(NULL, &back) == 0 && back.ss_sp == room, "the stack reads back wrong");
}

// Two samples meet there only by chance. But the first thread sleeps, so any change shows that they could.
static void *work(void *unused)
{
    install();
    hot_spot(0.02);
    memset(room, 7, sizeof room);
    hot_spot(0.08);
    for (size_t i = 0; i < sizeof room; i++)
        require(((volatile char *)room)[i] == 7, "a signal came on a stack that other threads have");
    return unused;
}

int main(void)
{
    install();
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        require(pthread_create(&threads[i], NULL, work, NULL) == 0, "no thread");
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}
