// build: gcc -O2 -g -pthread {src} -o {exe}
// Usage: split ROUNDS [thread|clone]   Spends 60, 30 and 10% of its time in three functions, perhaps in a
// thread of its own or in one that the C library does not know.
#define _GNU_SOURCE
#include "../work.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

static volatile int is_done;

SEPARATE static void sixty(void)
{
    SPIN(600000); // sixty
}

SEPARATE static void thirty(void)
{
    SPIN(300000);
}

// Its callers lie beyond what the kernel copies of a stack.
SEPARATE static void ten(void)
{
    volatile char large[40000];
    large[0] = 0;
    SPIN(100000 + (unsigned long)large[0]);
}

SEPARATE static int rounds(void *count)
{
    for (long round = 0; round < (long)count; round++) {
        sixty();
        thirty();
        ten();
    }
    is_done = 1;
    return 0;
}

static void *in_thread(void *count)
{
    return (void *)(long)rounds(count);
}

int main(int argc, char **argv)
{
    static _Alignas(16) char stack[1 << 18];
    require(argc > 1, "usage: split ROUNDS [thread|clone]");
    void *count = (void *)strtol(argv[1], NULL, 10);
    int as_thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    if (argc == 2)
        rounds(count);
    else if (strcmp(argv[2], "clone") == 0)
        require(clone(rounds, stack + sizeof stack, as_thread, count) > 0, "no clone");
    else
        require(pthread_create(&(pthread_t){0}, NULL, in_thread, count) == 0, "no thread");
    while (!is_done)
        usleep(20000); // the wait
    return 0;
}
