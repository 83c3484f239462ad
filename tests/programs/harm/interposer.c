// build: gcc -O2 -g -shared -fPIC -Wl,--hash-style=sysv {src} -o {exe} -ldl
// Another tool's preloaded library, which reports each thread that is started.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    fputs("a thread starts\n", stderr);
    return ((__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, routine,
                                                                              argument);
}
