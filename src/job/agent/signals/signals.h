// Shares one signal with the job, unseen: ours stays handled and unblocked, the job reads back the handlers,
// masks and alternate stacks that it set, and a signal that was meant for it reaches it.
#pragma once

#include "base/syscall.h"
#include "job/agent/machine_signal.h"
#include "job/agent/signals/frame.h"
#include "job/agent/thread.h"

void signals_start(void);

// Gives the calling thread our alternate stack, and unblocks our signal in it.
void signals_enter_thread(struct thread *thread);

// False if the thread's signal stack is still in use.
bool signals_leave_thread(struct thread *thread);

// Gives the kernel the job's own handlers, in place of those of ours that stand in for them.
void signals_restore_actions(void);

// What a thread that the caller starts must be told, if the job believes that our signal is blocked.
uint64_t mask_pretended_block(void);

// For the start of a program or thread that will run without us, and inherits the kernel's mask. The first
// truly blocks our signal if the job believes it blocked. If it returns true, the second undoes that.
bool mask_make_true(void);
void mask_pretend_again(void);

// What syscall(SYS_rt_sigprocmask, ...) does for the job.
int mask_change_by_syscall(int how, const uint64_t *set, uint64_t *old);

// A new program inherits an ignored or blocked signal, so the kernel must know of ours for that while.
struct signals_bequest {
    bool is_ignored, is_blocked;
};
struct signals_bequest signals_before_exec(void);
void signals_after_exec(struct signals_bequest bequest);

// For the files that do it.

// The kernel's signal set is the first word of the C library's.
#define SIGNAL_BIT(signo) (1UL << ((signo)-1))
#define STANDARD_SIGNALS (SIGNAL_BIT(__SIGRTMIN) - 1)
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

#define CRASH_SIGNALS \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGABRT))

// Stands in for the default action of each of those.
signal_handler crash_on_signal;

static inline bool has_our_signal(const sigset_t *set)
{
    return set->__val[0] & SIGNAL_BIT(SAMPLE_SIGNAL);
}

static inline void set_our_signal(sigset_t *set, bool is_member)
{
    set->__val[0] =
        (set->__val[0] & ~SIGNAL_BIT(SAMPLE_SIGNAL)) | (is_member ? SIGNAL_BIT(SAMPLE_SIGNAL) : 0);
}

// Changes the calling thread's true mask, and returns what it was.
static inline uint64_t mask_change(int how, uint64_t set)
{
    uint64_t before = 0;
    SYSCALL(rt_sigprocmask, how, &set, &before, sizeof set);
    return before;
}

// Whether the job believed our signal blocked when it came.
bool mask_seems_blocked(const ucontext_t *context);

// Leaves pending a signal of the job's that came while it believed it blocked. False if it did not.
bool mask_defer_signal(siginfo_t *info, ucontext_t *context);

void mask_enter_thread(uint64_t inherited_block);
void mask_leave_thread(void);

// A call of a handler of the job's.
struct delivery {
    signal_handler *handler;
    int signo;
    uint64_t mask;
    bool wants_alternate_stack, may_move;
};

// For a handler of ours that runs with every signal blocked. It may not return, so nothing must follow it.
void stack_deliver(struct delivery delivery, const struct signal_frame *frame);
