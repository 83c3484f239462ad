#include "core/own_stack.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

enum { ENOUGH_BYTES = 2 << 20, USUAL_BYTES = 8 << 20 };

// makecontext can pass on no pointer.
static struct {
    int (*function)(int, char **);
    int argc;
    char **argv;
} call;

static __attribute__((noreturn)) void make_call(void)
{
    exit(call.function(call.argc, call.argv));
}

// By default a thread's stack has the size of the limit: see pthread_create(3).
static void enlarge_threads_stacks(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, USUAL_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

// Returns if there is none to be had.
static void call_on_new_stack(void)
{
    // It is past the limit already and so cannot grow, but the kernel keeps a gap below it.
    void *stack =
        mmap(NULL, USUAL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN, -1, 0);
    ucontext_t context;
    if (stack == MAP_FAILED || getcontext(&context) < 0)
        return;
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = USUAL_BYTES};
    context.uc_link = NULL;
    makecontext(&context, make_call, 0);
    setcontext(&context);
}

void own_stack_run(int (*function)(int, char **), int argc, char **argv)
{
    call = (__typeof__(call)){function, argc, argv};
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < ENOUGH_BYTES) {
        enlarge_threads_stacks();
        call_on_new_stack();
    }
    make_call();
}
