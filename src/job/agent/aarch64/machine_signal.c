#include "job/agent/machine_signal.h"

#include "base/syscall.h"

// With no restorer, the handler returns through the vDSO.
int machine_install_handler(int signo, signal_handler *handler)
{
    struct kernel_action action = {handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART, .mask = ~0ULL};
    return (int)SYSCALL(rt_sigaction, signo, &action, NULL, sizeof action.mask);
}

uint64_t machine_thread_pointer(void)
{
    uint64_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

// A call's result takes the place of its first argument, so none can be started again.
bool machine_call_was_interrupted(const ucontext_t *context)
{
    (void)context;
    return false;
}

void machine_restart_call(ucontext_t *context, long tid)
{
    (void)context, (void)tid;
}
