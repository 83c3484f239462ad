// build: gcc -O1 -g -static -pthread {src} -o {exe}
// Usage: crowd THREADS [wait]   Starts threads that keep waking. Then it may wait for a line of input.
#include "../work.h"

#include <pthread.h>
#include <unistd.h>

static void *keep_waking(void *unused)
{
    while (usleep(20000) == 0)
        ;
    return unused;
}

int main(int argc, char **argv)
{
    require(argc > 1, "usage: crowd THREADS [wait]");
    BURN(0.2);
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
        require(pthread_create(&(pthread_t){0}, NULL, keep_waking, NULL) == 0, "no thread");
        usleep(2000);
    }
    BURN(0.2);
    if (argc > 2) {
        dprintf(STDOUT_FILENO, "ready\n");
        getchar();
    }
}
