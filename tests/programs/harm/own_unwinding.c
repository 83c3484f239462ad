// build: gcc -O2 -g -pthread {src} -o {exe} -ldl
// Threads that walk their own stacks and the loader's list, and so hold the loader's lock much of the time.
#define _GNU_SOURCE
#include "../work.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

static int linger(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    SPIN(500);
    ++*(int *)count;
    return 0;
}

static void *thread_main(void *unused)
{
    for (int round = 0; round < 8000; round++) {
        void *frames[16];
        int modules = 0, depth = backtrace(frames, 16);
        dl_iterate_phdr(linger, &modules);
        require(depth >= 3 && modules >= 3, "a walk came up short");
        Dl_info caller;
        require(dladdr(frames[1], &caller) && !strstr(caller.dli_fname, "sonde-agent"),
                "a stranger is on the stack");
    }
    hot_spot(0.05);
    return unused;
}

int main(void)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, thread_main, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}
