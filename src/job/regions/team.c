// Regions that every thread of an OpenMP team is in. The library links no OpenMP runtime: it borrows the
// program's, through the entry point that GCC's, LLVM's and Intel's all have.
#include "job/regions/calls.h"
#include "job/regions/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sonde.h>

struct request {
    pthread_t caller;
    const char *name;
    const struct node *parent;
};

// It is looked for each time until it is found, since a runtime may be loaded late.
static void in_team(void (*visit)(void *request), struct request *request)
{
    static void (*_Atomic parallel)(void (*)(void *), void *, unsigned threads, unsigned flags);
    SHIELD_CALLER;
    if (!parallel)
        parallel = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    if (parallel)
        parallel(visit, request, 0, 0);
}

static void begin_member(void *untyped)
{
    const struct request *request = untyped;
    if (!pthread_equal(pthread_self(), request->caller))
        call_begin_under(request->parent, request->name, request->name ? strlen(request->name) : 0);
}

static void end_member(void *untyped)
{
    const struct request *request = untyped;
    if (!pthread_equal(pthread_self(), request->caller))
        sonde_end(request->name);
}

void sonde_begin_team(const char *name)
{
    sonde_begin(name);
    if (this_thread)
        in_team(begin_member, &(struct request){pthread_self(), name, this_thread->top->node->parent});
}

void sonde_end_team(const char *name)
{
    if (this_thread)
        in_team(end_member, &(struct request){pthread_self(), name});
    sonde_end(name);
}
