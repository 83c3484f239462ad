// The job's view of its signal masks. Thread pools block every signal, and are sampled all the same.
#include "job/agent/agent.h"
#include "job/agent/signals/signals.h"
#include "job/probe/lookup.h"

#include <errno.h>

#define OURS SIGNAL_BIT(SAMPLE_SIGNAL)

// The job's block of our signal is only pretended, so nothing undoes it when a mask is restored behind our
// back: by a handler's return, siglongjmp, setcontext or Go's runtime. It therefore holds only as long as the
// kernel blocks the signals that were blocked with it.
static __thread struct {
    uint64_t block;    // our signal and those others; or 0
    bool is_deferring; // it is truly blocked, to hold back one of the job's, and sampling has stopped
    long borrower;     // the pid of a vfork's child that has changed its mask, and so knows only the kernel's
} mask;

// 0 if the set lacks our signal.
static uint64_t block_of(uint64_t set)
{
    return set & OURS ? set & STANDARD_SIGNALS & ~UNBLOCKABLE_SIGNALS : 0;
}

static bool block_holds(uint64_t block, uint64_t kernels_mask)
{
    return block && !(block & ~OURS & ~kernels_mask);
}

static bool is_borrower(void)
{
    if (mask.borrower && mask.borrower != SYSCALL(getpid))
        mask.borrower = 0;
    return mask.borrower;
}

uint64_t mask_pretended_block(void)
{
    return mask.block;
}

void mask_enter_thread(uint64_t inherited_block)
{
    uint64_t before = mask_change(SIG_BLOCK, 0);
    mask.block = block_of(before) ?: inherited_block;
    if (before & OURS)
        mask_change(SIG_UNBLOCK, OURS);
}

bool mask_before_exec(void)
{
    if (!mask.block || is_borrower() || !block_holds(mask.block, mask_change(SIG_BLOCK, 0)))
        return false;
    mask_change(SIG_BLOCK, OURS);
    return true;
}

void mask_leave_thread(void)
{
    mask_before_exec();
    mask.block = 0;
}

void mask_after_exec(void)
{
    if (!mask.is_deferring)
        mask_change(SIG_UNBLOCK, OURS);
}

bool mask_seems_blocked(const ucontext_t *context)
{
    return block_holds(mask.block, context->uc_sigmask.__val[0]) && !is_borrower();
}

bool mask_defer_signal(siginfo_t *info, ucontext_t *context)
{
    if (!mask_seems_blocked(context))
        return false;
    mask.block = 0;
    set_our_signal(&context->uc_sigmask, true);
    if (this_thread && agent_is_on()) {
        mask.is_deferring = true;
        trigger_stop(&this_thread->trigger);
        channel_note(&agent.channel, NOTE_SIGNAL_TAKEN, 0);
    }
    // Only a process's first thread may pass on who sent a signal.
    long pid = SYSCALL(getpid);
    if (info->si_code == SI_TKILL)
        SYSCALL(rt_tgsigqueueinfo, pid, SYSCALL(gettid), SAMPLE_SIGNAL, info);
    else if (SYSCALL(rt_sigqueueinfo, pid, SAMPLE_SIGNAL, info) < 0)
        SYSCALL(kill, pid, SAMPLE_SIGNAL);
    return true;
}

// One that stands already gains no signal, since the call may be that of a handler which will return.
static uint64_t block_after(uint64_t before, int how, uint64_t set)
{
    if (how == SIG_UNBLOCK)
        return block_of(before & ~set);
    if (how == SIG_SETMASK || (how == SIG_BLOCK && set & OURS))
        return block_of(before ? before & set : set);
    return before;
}

// In the child of a fork, the trigger has been started already.
static void stop_deferring(void)
{
    mask.is_deferring = false;
    trigger_stop(&this_thread->trigger);
    trigger_start(&this_thread->trigger, this_thread->tid);
}

typedef int mask_changer(int how, const sigset_t *set, sigset_t *old);

static int change_mask(mask_changer *next, int how, const sigset_t *set, sigset_t *old)
{
    if (!this_thread || is_borrower())
        return next(how, set, old);
    uint64_t before = mask.is_deferring ? OURS : mask.block;
    uint64_t after = set ? block_after(before, how, set->__val[0]) : before;
    if (after != before && !agent_is_on()) {
        mask_before_exec(); // so that the kernel gives the old mask as the job believes it
        mask.borrower = SYSCALL(getpid);
        return next(how, set, old);
    }
    if (mask.is_deferring) {
        if (!after)
            stop_deferring();
        return next(how, set, old);
    }

    sigset_t without;
    if (set && after) {
        without = *set;
        set_our_signal(&without, false);
        set = &without;
    }
    mask.block = after;
    int result = next(how, set, old);
    if (result == 0 && old && block_holds(before, old->__val[0]))
        set_our_signal(old, true);
    return result;
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(pthread_sigmask), how, set, old);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(sigprocmask), how, set, old);
}

// A sample can be left pending by a mask that was set behind our back, and is not the job's to receive.
EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t received;
    int signo;
    do
        signo = NEXT(sigtimedwait)(set, &received, timeout);
    while (signo == SAMPLE_SIGNAL && agent.image && trigger_sent(&received));
    if (signo > 0 && info)
        *info = received;
    return signo;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return has_our_signal(set) ? sigtimedwait(set, info, NULL) : NEXT(sigwaitinfo)(set, info);
}

EXPORT int sigwait(const sigset_t *set, int *signo)
{
    if (!has_our_signal(set))
        return NEXT(sigwait)(set, signo);
    int saved_errno = errno, received;
    do
        received = sigtimedwait(set, NULL, NULL);
    while (received < 0 && errno == EINTR);
    int result = received < 0 ? errno : 0;
    if (received > 0)
        *signo = received;
    errno = saved_errno;
    return result;
}
