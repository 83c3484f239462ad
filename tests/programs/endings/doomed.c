// build: gcc -O2 -g -pthread {src} -o {exe}
// Works for a while, with a second thread asleep, and then ends in the way that its argument names.
#include "../work.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *sleeper(void *unused)
{
    sleep(1000); // asleep
    return unused;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: doomed HOW");
    if (strcmp(argv[1], "stubborn") == 0)
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = (void (*)(int))getpid, .sa_flags = SA_RESETHAND},
                  NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, sleeper, NULL);
    hot_spot(0.3);
    puts("ready");
    fflush(stdout);
    if (strcmp(argv[1], "segfault") == 0)
        *(volatile int *)argv[argc] = 0;
    if (strcmp(argv[1], "abort") == 0)
        abort();
    if (strcmp(argv[1], "_exit") == 0)
        _exit(9);
    for (int i = 0; i < 64 && strcmp(argv[1], "greedy") == 0; i++)
        mmap(NULL, 8 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    hot_spot(30);
}
