// build: gcc -O2 -g -pthread {src} -o {exe}
// An ordinary program with threads, allocations and a child, to be built and run in unusual ways.
#include "../work.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *thread_main(void *unused)
{
    for (int round = 0; round < 50; round++) {
        char *volatile block = malloc(1000);
        hot_spot(0.001);
        free(block);
    }
    return unused;
}

int main(void)
{
    if (fork() == 0) {
        thread_main(NULL);
        _exit(0);
    }
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        require(pthread_create(&threads[i], NULL, thread_main, NULL) == 0, "cannot start a thread");
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    int status;
    require(wait(&status) > 0 && status == 0, "the child failed");
    puts("ok");
}
