// The job's view of its signal masks.
//
// Thread pools often block every signal. To sample them, we pass each new mask to the kernel without our
// signal, and put it back into each old mask that the job asks for. That is a *pretended block*. A thread is
// in one of three states:
//
//   state       the job believes ours   the kernel has it   a SIGURG that is meant for the job
//   open        unblocked               unblocked           runs the job's handler
//   pretending  blocked                 unblocked           is sent again, and the state becomes "deferring"
//   deferring   blocked                 blocked             stays pending; there are no samples
//
// A mask can also be restored without a call that we see: by a handler's return (sigreturn(2)), by
// siglongjmp, or by Go's runtime. To notice that, we remember the other signals that were blocked together
// with ours, and believe in the pretended block only while the kernel still blocks them all. For example, a
// handler blocks {SIGINT, SIGURG} and returns. The kernel then unblocks SIGINT, and so we take SIGURG as
// unblocked too.
#include "job/agent/agent.h"
#include "job/agent/signals/signals.h"
#include "job/probe/lookup.h"

#include <errno.h>
#include <unistd.h>

#define OURS SIGNAL_BIT(SAMPLE_SIGNAL)

static __thread struct {
    uint64_t block; // while pretending: our signal, and the others that were blocked with it; otherwise 0
    bool is_deferring;
    long vfork_child; // see is_vfork_child
} mask;

// The value of `mask.block` for a set that the job blocks: 0 if the set lacks our signal. It leaves out
// signals that the kernel might not block when asked: SIGKILL, SIGSTOP and some real-time ones
// (sigprocmask(2), nptl(7)).
static uint64_t block_of(uint64_t set)
{
    return set & OURS ? set & STANDARD_SIGNALS & ~UNBLOCKABLE_SIGNALS : 0;
}

// Whether the kernel still blocks the other signals of a pretended block.
static bool block_holds(uint64_t block, uint64_t kernels_mask)
{
    return block && !(block & ~OURS & ~kernels_mask);
}

// The child of a vfork shares `mask` with its parent, but has its own mask in the kernel (vfork(2)). When it
// first changes that, it leaves its pid here, and from then on uses only the kernel's. The parent clears the
// pid.
static bool is_vfork_child(void)
{
    if (mask.vfork_child && mask.vfork_child != SYSCALL(getpid))
        mask.vfork_child = 0;
    return mask.vfork_child;
}

uint64_t mask_pretended_block(void)
{
    return mask.block;
}

// The thread may start with our signal truly blocked, as after an exec, or with its creator's pretended
// block.
void mask_enter_thread(uint64_t inherited_block)
{
    uint64_t before = mask_change(SIG_BLOCK, 0);
    mask.block = block_of(before) ?: inherited_block;
    if (before & OURS)
        mask_change(SIG_UNBLOCK, OURS);
}

bool mask_make_true(void)
{
    if (!mask.block || is_vfork_child() || !block_holds(mask.block, mask_change(SIG_BLOCK, 0)))
        return false;
    mask_change(SIG_BLOCK, OURS);
    return true;
}

void mask_leave_thread(void)
{
    mask_make_true();
    mask.block = 0;
}

void mask_pretend_again(void)
{
    if (!mask.is_deferring)
        mask_change(SIG_UNBLOCK, OURS);
}

bool mask_seems_blocked(const ucontext_t *context)
{
    return block_holds(mask.block, context->uc_sigmask.__val[0]) && !is_vfork_child();
}

bool mask_defer_signal(siginfo_t *info, ucontext_t *context)
{
    if (!mask_seems_blocked(context))
        return false;
    // The kernel takes the thread's mask from the context when our handler returns.
    mask.block = 0;
    set_our_signal(&context->uc_sigmask, true);
    if (this_thread && agent_is_on()) {
        mask.is_deferring = true;
        trigger_stop(&this_thread->trigger);
        channel_note(&agent.channel, NOTE_SIGNAL_TAKEN, 0);
    }
    // Send it again to where it was sent: this thread, or the process. Only the first thread may name the
    // original sender to the whole process (rt_sigqueueinfo in Linux's kernel/signal.c), so the others use
    // kill.
    long pid = SYSCALL(getpid);
    if (info->si_code == SI_TKILL)
        SYSCALL(rt_tgsigqueueinfo, pid, SYSCALL(gettid), SAMPLE_SIGNAL, info);
    else if (SYSCALL(rt_sigqueueinfo, pid, SAMPLE_SIGNAL, info) < 0)
        SYSCALL(kill, pid, SAMPLE_SIGNAL);
    return true;
}

// The pretended block after sigprocmask(how, set). One that exists already can lose signals, but gains none.
// Say that it is {SIGINT, SIGURG}, and a handler blocks everything and returns: the kernel then unblocks the
// rest, but the job still has SIGURG blocked. Had we added the rest, we would take the block as ended.
static uint64_t block_after(uint64_t before, int how, uint64_t set)
{
    if (how == SIG_UNBLOCK)
        return block_of(before & ~set);
    if (how == SIG_SETMASK || (how == SIG_BLOCK && set & OURS))
        return block_of(before ? before & set : set);
    return before;
}

// Sampling starts again. The child of a fork has a new trigger already, so that is stopped first.
static void stop_deferring(void)
{
    mask.is_deferring = false;
    trigger_stop(&this_thread->trigger);
    trigger_start(&this_thread->trigger, this_thread->tid);
}

typedef int mask_changer(int how, const sigset_t *set, sigset_t *old);

// `next` is the function that the job called, and its result is returned.
static int change_mask(mask_changer *next, int how, const sigset_t *set, sigset_t *old)
{
    if (!this_thread || is_vfork_child())
        return next(how, set, old);
    uint64_t before = mask.is_deferring ? OURS : mask.block;
    uint64_t after = set ? block_after(before, how, set->__val[0]) : before;
    // The child of a vfork must leave its parent's state alone, so it gives the whole mask to the kernel.
    if (after != before && !agent_is_on()) {
        mask_make_true();
        mask.vfork_child = SYSCALL(getpid);
        return next(how, set, old);
    }
    // The kernel has the job's true mask. If this call unblocks our signal, it delivers the pending one.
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

// The C library's own versions of these older calls do not go through our sigprocmask. BSD's take and return
// the first signals as bits (sigvec(3)).
static int change_first_signals(int how, int bits)
{
    sigset_t set = {{(unsigned)bits}}, old = {0};
    return change_mask(NEXT(sigprocmask), how, &set, &old) < 0 ? -1 : (int)old.__val[0];
}

EXPORT int sigblock(int bits)
{
    return change_first_signals(SIG_BLOCK, bits);
}

EXPORT int sigsetmask(int bits)
{
    return change_first_signals(SIG_SETMASK, bits);
}

EXPORT int siggetmask(void)
{
    return change_first_signals(SIG_BLOCK, 0);
}

static int change_by_syscall(int how, const sigset_t *set, sigset_t *old)
{
    return (int)NEXT(syscall)(SYS_rt_sigprocmask, how, set, old, sizeof(uint64_t));
}

// Some libraries pass a bad `how` or a bad address on purpose, to learn whether memory can be read.
int mask_change_by_syscall(int how, const uint64_t *set, uint64_t *old)
{
    bool is_known = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
    if (!this_thread || !is_known || (set && !memory_is_readable((uint64_t)set)))
        return change_by_syscall(how, (const sigset_t *)set, (sigset_t *)old);
    sigset_t wide = {{set ? *set : 0}};
    return change_mask(change_by_syscall, how, set ? &wide : NULL, (sigset_t *)old);
}

// The C library gives a context's mask straight to the kernel, so our signal is taken out of the context
// itself. A context that was saved during a pretended block lacks it already, and then `mask.block` stays as
// it is.
static void before_switch(const ucontext_t *target)
{
    if (LIKELY(!has_our_signal(&target->uc_sigmask)) || !this_thread || mask.is_deferring || !agent_is_on())
        return;
    mask.block = block_of(target->uc_sigmask.__val[0]);
    set_our_signal((sigset_t *)&target->uc_sigmask, false);
}

EXPORT int setcontext(const ucontext_t *target)
{
    before_switch(target);
    return NEXT(setcontext)(target);
}

// It must end in a tail call, so that the saved context is the caller's, which may be resumed more than once.
EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *target)
{
    before_switch(target);
    return NEXT(swapcontext)(saved, target);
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

// Unlike the other two, it returns its error, and never fails with EINTR (sigwait(3)).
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
