// Tells the collector where a thread crashed. Our handler stands in only for the default action, so it runs
// after any handler of the job's has given up.
#include "job/agent/agent.h"
#include "job/agent/sample.h"
#include "job/agent/signals/signals.h"

static void record_crash(struct thread *thread, int signo, ucontext_t *context)
{
    if (!thread_hold(thread))
        return;
    struct registers registers;
    registers_from_signal(&registers, context);
    sample_walk(thread, &registers, false);
    size_t frame_bytes = thread->trace.count * sizeof thread->trace.frames[0];
    struct crash_record *crash = agent_reserve(&thread->writer, RECORD_CRASH, sizeof *crash + frame_bytes);
    if (crash) {
        crash->signo = (uint64_t)signo;
        __builtin_memcpy(crash->frames, thread->trace.frames, frame_bytes);
        agent_commit(&thread->writer, &crash->record, thread->tid);
    }
    thread_release(thread);
}

// The signal is sent again with its own siginfo, which a thread may do to itself (rt_tgsigqueueinfo(2)). It
// is blocked until we return, so the core file has the registers of the crash, and no frame of ours.
void crash_on_signal(int signo, siginfo_t *info, void *context)
{
    long pid = SYSCALL(getpid), tid = SYSCALL(gettid);
    struct thread *thread = pid == agent.pid ? thread_interrupted(context) : NULL;
    bool is_from_outside = info->si_code <= SI_USER && info->si_pid != pid;
    // First, since a team's threads often crash together, and the default action would end them all.
    if (thread && !is_from_outside && (uint64_t)thread - (uint64_t)context < SIGNAL_STACK_BYTES)
        record_crash(thread, signo, context);

    SYSCALL(rt_sigaction, signo, (&(struct kernel_action){(void *)SIG_DFL}), NULL, sizeof(uint64_t));
    if (SYSCALL(rt_tgsigqueueinfo, pid, tid, signo, info) < 0)
        SYSCALL(tgkill, pid, tid, signo);
    // The signal may have been let in by the mask of a call such as ppoll, which our return takes away.
    ((ucontext_t *)context)->uc_sigmask.__val[0] &= ~SIGNAL_BIT(signo);
}
