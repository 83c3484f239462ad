// The job's view of its alternate signal stacks. The kernel knows only ours, so that a sample needs no room
// on the thread's stack, and never lands on one that the job has freed, shares, or made too small. A signal
// for the job arrives there too, and its frame is then moved to where the kernel would have put it.
#undef _FORTIFY_SOURCE // which would turn siglongjmp into the function that is defined here

#include "job/agent/agent.h"
#include "job/agent/signals/signals.h"
#include "job/probe/lookup.h"
#include "unwind/registers.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>

#define DISARMS_ITSELF (1U << 31) // SS_AUTODISARM

enum { HANDLER_ENTRY_BYTES = 512 }; // what must be left below a frame

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

static bool contains(stack_t stack, const void *pointer)
{
    return (uint64_t)pointer - (uint64_t)stack.ss_sp - 1 < stack.ss_size;
}

static bool is_same(stack_t left, stack_t right)
{
    return left.ss_sp == right.ss_sp && left.ss_size == right.ss_size && left.ss_flags == right.ss_flags;
}

static bool is_on_jobs_stack(const struct thread *thread, const void *sp)
{
    return !((unsigned)thread->job_stack.ss_flags & DISARMS_ITSELF) && contains(thread->job_stack, sp);
}

void signals_enter_thread(struct thread *thread)
{
    stack_t ours = thread_signal_stack(thread), before = no_stack;
    thread->job_stack = no_stack;
    // A sanitizer's start-up code runs before ours.
    SYSCALL(sigaltstack, &ours, &before);
    if (!(before.ss_flags & SS_DISABLE))
        SYSCALL(sigaltstack, &before, NULL);
    mask_enter_thread(thread->inherited_block);
}

bool signals_leave_thread(struct thread *thread)
{
    mask_leave_thread();
    stack_t before = no_stack;
    if (SYSCALL(sigaltstack, &no_stack, &before) < 0)
        return false;
    const stack_t *jobs = before.ss_sp == thread_signal_stack(thread).ss_sp ? &thread->job_stack : &before;
    if (!(jobs->ss_flags & SS_DISABLE))
        SYSCALL(sigaltstack, jobs, NULL);
    return true;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = this_thread;
    if (!thread || !agent_is_on())
        return NEXT(sigaltstack)(stack, old);
    stack_t ours = thread_signal_stack(thread), jobs = thread->job_stack, before;
    if (is_on_jobs_stack(thread, &before))
        jobs.ss_flags |= SS_ONSTACK;
    if (stack && jobs.ss_flags & SS_ONSTACK) {
        errno = EPERM;
        return -1;
    }

    // The kernel judges the request, and no signal may come before it has our stack again.
    uint64_t mask = mask_change(SIG_BLOCK, UINT64_MAX);
    int result = NEXT(sigaltstack)(stack, &before);
    if (result == 0 && stack)
        SYSCALL(sigaltstack, &ours, &thread->job_stack);
    mask_change(SIG_SETMASK, mask);
    if (result == 0 && old)
        *old = before.ss_sp == ours.ss_sp ? jobs : before;
    return result;
}

// The C library aborts at a jump to a lower address, unless the kernel says that it leaves an alternate
// stack.
EXPORT __attribute__((noreturn)) void __longjmp_chk(sigjmp_buf target, int value);
EXPORT void __longjmp_chk(sigjmp_buf target, int value)
{
    bool leaves_stack = this_thread && contains(this_thread->job_stack, __builtin_frame_address(0));
    (leaves_stack ? NEXT(siglongjmp) : NEXT(__longjmp_chk))(target, value);
    __builtin_unreachable();
}

static void call_handler(const struct delivery *delivery, siginfo_t *info, ucontext_t *context)
{
    // Once signals are unblocked, the next overwrites what was left on our stack.
    signal_handler *handler = delivery->handler;
    int signo = delivery->signo;
    mask_change(SIG_SETMASK, delivery->mask);
    handler(signo, info, context);
}

// A context tells the handler of the alternate stack, and the kernel restores that from it afterwards.
static void call_moved_handler(const void *delivery, siginfo_t *info, ucontext_t *context)
{
    context->uc_stack = this_thread->job_stack;
    if ((unsigned)context->uc_stack.ss_flags & DISARMS_ITSELF)
        this_thread->job_stack = no_stack;
    call_handler(delivery, info, context);
    if (!this_thread)
        return;
    // A signal between here and the return would take a stack that is armed again for a free one.
    if (!is_same(context->uc_stack, this_thread->job_stack)) {
        mask_change(SIG_BLOCK, UINT64_MAX);
        this_thread->job_stack = context->uc_stack;
    }
    context->uc_stack = thread_signal_stack(this_thread);
}

// Returns if the frame is to stay where it is.
static void move_frame(struct thread *thread, const struct delivery *delivery,
                       const struct signal_frame *frame)
{
    struct registers registers;
    registers_from_signal(&registers, frame->context);
    char *top = (char *)registers.value[REGISTER_SP] - MACHINE_RED_ZONE_BYTES;
    char *start = signal_frame_start(frame), *end = (char *)thread;
    if (!start || contains(thread_signal_stack(thread), top))
        return;
    stack_t jobs = thread->job_stack;
    if (delivery->wants_alternate_stack && jobs.ss_size && !is_on_jobs_stack(thread, top))
        top = (char *)jobs.ss_sp + jobs.ss_size;
    ptrdiff_t shift = (top - end) & -SIGNAL_FRAME_ALIGNMENT;
    if (contains(jobs, top) && delivery->wants_alternate_stack &&
        !contains(jobs, start + shift - HANDLER_ENTRY_BYTES))
        return;
    // If that faults, the job dies of SIGSEGV, as it does when the kernel cannot write a frame.
    memcpy(start + shift, start, (size_t)(end - start));
    signal_frame_enter(frame, end, shift, call_moved_handler, delivery);
}

void stack_deliver(struct delivery delivery, const struct signal_frame *frame)
{
    struct thread *thread = thread_interrupted(frame->context);
    // A stack that the kernel was given behind our back may have no room for a second signal.
    if (thread && !contains(thread_signal_stack(thread), frame->context))
        delivery.mask |= SIGNAL_BIT(SAMPLE_SIGNAL);
    else if (thread && delivery.may_move)
        move_frame(thread, &delivery, frame);
    call_handler(&delivery, frame->info, frame->context);
}
