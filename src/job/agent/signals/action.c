// Our handler, and the job's view of the handlers.
#include "job/agent/agent.h"
#include "job/agent/sample.h"
#include "job/agent/signals/signals.h"
#include "job/probe/lookup.h"

static struct {
    struct sigaction action;         // for our signal, as the job set it
    _Atomic uint64_t altered;        // signals for which the kernel was given something else
    _Atomic sighandler_t go_handler; // the one that its runtime has for all signals; or null
} job;

// As the job set them, for the signals in `job.altered`.
static LARGE_BSS struct sigaction actions[NSIG];

static bool is_handler(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

static sighandler_t kernels_handler(int signo)
{
    struct kernel_action action = {0};
    SYSCALL(rt_sigaction, signo, NULL, &action, sizeof action.mask);
    return (sighandler_t)(void *)action.handler;
}

// Faults are raised by an instruction, and never make a system call fail.
static bool job_handles_signals(void)
{
    const uint64_t faults = CRASH_SIGNALS | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS);
    for (int signo = 1; signo < NSIG; signo++) {
        bool is_the_librarys = signo >= __SIGRTMIN && signo < __SIGRTMIN + 2;
        if (signo != SAMPLE_SIGNAL && !is_the_librarys && !(faults & SIGNAL_BIT(signo)) &&
            is_handler(kernels_handler(signo)))
            return true;
    }
    return is_handler(job.action.sa_handler);
}

// A job with no handlers never sees EINTR, so it need not expect it. One with handlers may be owed this one.
static void hide_interruption(ucontext_t *context)
{
    if (machine_call_was_interrupted(context) && !job_handles_signals())
        machine_restart_call(context, SYSCALL(gettid));
}

// Handlers are sampled like any other code, whatever their mask, unless it holds off a handler of the job's.
static void deliver(int signo, struct sigaction *action, const struct signal_frame *frame)
{
    uint64_t mask = action->sa_mask.__val[0] | (action->sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(signo));
    if (!is_handler(job.action.sa_handler))
        mask &= ~SIGNAL_BIT(SAMPLE_SIGNAL);
    struct delivery delivery = {action->sa_sigaction, signo, mask | frame->context->uc_sigmask.__val[0],
                                action->sa_flags & SA_ONSTACK, .may_move = !job.go_handler};
    if (signo == SAMPLE_SIGNAL && action->sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    if (is_handler((sighandler_t)(void *)delivery.handler))
        stack_deliver(delivery, frame);
}

// The kernel drops a SIGURG that is sent while a sample is pending. Go would then never preempt that thread
// again, and it takes no harm from one too many.
static bool is_for_go_too(const struct thread *thread, const ucontext_t *context)
{
    return job.go_handler && job.go_handler == job.action.sa_handler &&
           !(thread && mask_seems_blocked(context));
}

// Our signal was blocked behind our back, so a sample stayed pending until ppoll or its like put its own mask
// in force. That call has failed at once. It starts again, unless a handler of the job's is about to run.
static void pass_over_late_sample(ucontext_t *context)
{
    uint64_t pending = 0;
    SYSCALL(rt_sigpending, &pending, sizeof pending);
    if (machine_call_was_interrupted(context) && !(pending & ~context->uc_sigmask.__val[0]))
        machine_restart_call(context, SYSCALL(gettid));
}

static EACH_SAMPLE void on_signal(int signo, siginfo_t *info, void *context)
{
    struct thread *thread = thread_interrupted(context);
    if (LIKELY(trigger_sent(info))) {
        if (UNLIKELY(has_our_signal(&((ucontext_t *)context)->uc_sigmask)))
            pass_over_late_sample(context);
        else if (LIKELY(thread))
            sample_take(thread, info, context);
        if (UNLIKELY(agent.settings.timers_intrude))
            hide_interruption(context);
        if (LIKELY(!is_for_go_too(thread, context)))
            return;
    } else if ((thread && mask_defer_signal(info, context)) || !is_handler(job.action.sa_handler)) {
        hide_interruption(context);
        return;
    }
    deliver(signo, &job.action, &(struct signal_frame){info, context, __builtin_return_address(0)});
}

static bool is_crash_signal(int signo)
{
    return CRASH_SIGNALS & SIGNAL_BIT(signo);
}

// Valgrind reports a crash itself, and takes a fault that is sent again for one of its own.
static bool can_watch(int signo)
{
    return is_crash_signal(signo) && !agent.is_under_valgrind && kernels_handler(signo) == SIG_DFL;
}

static void stand_in_for_default(int signo)
{
    job.altered |= SIGNAL_BIT(signo);
    machine_install_handler(signo, crash_on_signal);
}

// If the signal is one of a crash, and the kernel has its default action.
static void watch_for_crash(int signo)
{
    if (!can_watch(signo) || !agent_is_on())
        return;
    actions[signo].sa_handler = SIG_DFL;
    stand_in_for_default(signo);
}

// Stands in for each handler that has SA_ONSTACK, and for a crash's that has SA_RESETHAND.
static void on_stacked_signal(int signo, siginfo_t *info, void *context)
{
    struct sigaction action = actions[signo];
    if (action.sa_flags & SA_RESETHAND)
        watch_for_crash(signo);
    deliver(signo, &action, &(struct signal_frame){info, context, __builtin_return_address(0)});
}

static bool is_stand_in(sighandler_t handler)
{
    return (void *)handler == (void *)on_stacked_signal || (void *)handler == (void *)crash_on_signal;
}

void signals_start(void)
{
    job.action.sa_handler = kernels_handler(SAMPLE_SIGNAL);
    machine_install_handler(SAMPLE_SIGNAL, on_signal);
    for (int signo = 1; signo < __SIGRTMIN; signo++)
        if (can_watch(signo))
            stand_in_for_default(signo);
}

static bool kernel_has_our_handler(void)
{
    return (void *)kernels_handler(SAMPLE_SIGNAL) == (void *)on_signal;
}

struct signals_bequest signals_before_exec(void)
{
    bool is_ignored = job.action.sa_handler == SIG_IGN && kernel_has_our_handler();
    if (is_ignored)
        SYSCALL(rt_sigaction, SAMPLE_SIGNAL, (&(struct kernel_action){(void *)SIG_IGN}), NULL,
                sizeof(uint64_t));
    return (struct signals_bequest){is_ignored, mask_make_true()};
}

void signals_after_exec(struct signals_bequest bequest)
{
    if (bequest.is_ignored)
        machine_install_handler(SAMPLE_SIGNAL, on_signal);
    if (bequest.is_blocked)
        mask_pretend_again();
}

// The child of a vfork has handlers of its own and takes no samples, so what it sets goes to the kernel.
static int exchange_our_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction before = job.action;
    if (agent_is_on()) {
        if (action)
            job.action = *action;
    } else if (kernel_has_our_handler()) {
        NEXT(sigaction)(SAMPLE_SIGNAL, action, NULL);
    } else {
        return NEXT(sigaction)(SAMPLE_SIGNAL, action, old);
    }
    if (old)
        *old = before;
    return 0;
}

// Go asks the kernel itself for the alternate stack, takes ours for its own, and aborts if a signal finds it
// anywhere else. In a library as in a program, it starts by setting this action.
static bool is_action_of_go(int signo, const struct sigaction *action)
{
    const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    return signo == SIGPIPE && (action->sa_flags & flags) == flags &&
           (action->sa_mask.__val[0] & STANDARD_SIGNALS) == STANDARD_SIGNALS;
}

static bool needs_stand_in(int signo, const struct sigaction *action)
{
    return action->sa_flags & SA_ONSTACK || (action->sa_flags & SA_RESETHAND && is_crash_signal(signo));
}

static bool needs_altering(int signo, const struct sigaction *action)
{
    return is_handler(action->sa_handler) && !is_stand_in(action->sa_handler) &&
           (needs_stand_in(signo, action) || has_our_signal(&action->sa_mask));
}

static struct sigaction altered(int signo, struct sigaction action)
{
    if (needs_stand_in(signo, &action)) {
        action.sa_sigaction = on_stacked_signal;
        action.sa_flags |= SA_SIGINFO;
        action.sa_mask.__val[0] = UINT64_MAX;
    } else {
        set_our_signal(&action.sa_mask, false);
    }
    return action;
}

static void undo_altering(struct sigaction *action, const struct sigaction *as_set)
{
    if (action->sa_sigaction == crash_on_signal)
        *action = *as_set;
    if (is_stand_in(action->sa_handler))
        action->sa_handler = as_set->sa_handler;
    action->sa_flags = (action->sa_flags & ~SA_SIGINFO) | (as_set->sa_flags & SA_SIGINFO);
    action->sa_mask.__val[0] = as_set->sa_mask.__val[0] & ~UNBLOCKABLE_SIGNALS;
}

void signals_restore_actions(void)
{
    for (int signo = 1; signo < NSIG; signo++)
        if (job.altered & SIGNAL_BIT(signo) && is_stand_in(kernels_handler(signo)))
            NEXT(sigaction)(signo, &actions[signo], NULL);
}

// After the kernel was given an action just as the job set it.
static void forget_altering(int signo)
{
    if (job.altered & SIGNAL_BIT(signo) && agent_is_on())
        job.altered &= ~SIGNAL_BIT(signo);
    struct sigaction now;
    if (is_crash_signal(signo) && agent_is_on() && NEXT(sigaction)(signo, NULL, &now) == 0 &&
        now.sa_handler == SIG_DFL) {
        actions[signo] = now;
        watch_for_crash(signo);
    }
}

EXPORT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    if (!agent.pid || signo < 1 || signo >= NSIG)
        return NEXT(sigaction)(signo, action, old);
    if (signo == SAMPLE_SIGNAL)
        return exchange_our_action(action, old);

    bool was_altered = job.altered & SIGNAL_BIT(signo);
    bool alters = action && needs_altering(signo, action) && agent_is_on();
    struct sigaction before = actions[signo], substitute;
    if (alters) {
        if (is_action_of_go(signo, action))
            job.go_handler = action->sa_handler;
        actions[signo] = *action;
        substitute = altered(signo, *action);
    }
    if (NEXT(sigaction)(signo, alters ? &substitute : action, old) < 0)
        return -1;
    // The kernel may have been given another handler behind our back.
    if (old && (is_stand_in(old->sa_handler) ||
                (was_altered && (old->sa_handler == before.sa_handler || before.sa_flags & SA_RESETHAND))))
        undo_altering(old, &before);
    if (alters)
        job.altered |= SIGNAL_BIT(signo);
    else if (action)
        forget_altering(signo);
    return 0;
}

typedef sighandler_t handler_setter(int signo, sighandler_t handler);

static sighandler_t set_handler(handler_setter *next, int signo, sighandler_t handler, int flags)
{
    if (agent.image && signo == SAMPLE_SIGNAL && handler != SIG_ERR) {
        struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
        exchange_our_action(&action, &old);
        return old.sa_handler;
    }
    sighandler_t old = next(signo, handler);
    if (is_stand_in(old))
        old = actions[signo].sa_handler;
    if (old != SIG_ERR && handler != SIG_HOLD)
        forget_altering(signo);
    return old;
}

EXPORT sighandler_t signal(int signo, sighandler_t handler)
{
    return set_handler(NEXT(signal), signo, handler, SA_RESTART);
}

// What `signal` means to a program that is compiled as strict ISO C.
EXPORT sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
    return set_handler(NEXT(__sysv_signal), signo, handler, (int)SA_RESETHAND | SA_NODEFER);
}

// The C library's older calls go to the kernel without passing through those above.

EXPORT sighandler_t bsd_signal(int signo, sighandler_t handler)
    __attribute__((alias("signal"), nothrow, leaf));
EXPORT sighandler_t ssignal(int signo, sighandler_t handler) __attribute__((alias("signal")));
EXPORT sighandler_t sysv_signal(int signo, sighandler_t handler) __attribute__((alias("__sysv_signal")));

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

EXPORT int sigignore(int signo)
{
    return sigaction(signo, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

EXPORT sighandler_t sigset(int signo, sighandler_t handler)
{
    if (!agent.image || signo != SAMPLE_SIGNAL)
        return set_handler(NEXT(sigset), signo, handler, 0);
    struct sigaction old;
    exchange_our_action(handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler}, &old);
    sigset_t ours = {{SIGNAL_BIT(SAMPLE_SIGNAL)}}, before = {0};
    sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &ours, &before);
    return has_our_signal(&before) ? SIG_HOLD : old.sa_handler;
}
