// The agent's state for each thread of the job, from its start to its end.
#pragma once

#include "channel/writer.h"
#include "job/agent/thinning.h"
#include "job/agent/trigger.h"
#include "unwind/memory.h"
#include "unwind/script.h"
#include "unwind/walk.h"

#include <signal.h>

// Until its first sample, a thread touches only the first page of this.
struct thread {
    uint64_t pointer; // see machine_thread_pointer; 0 unless the thread is sampled
    uint32_t tid;
    volatile bool is_held;  // see thread_hold
    const uint32_t *region; // see follow_region in struct probe_api; or null
    uint32_t samples_to_skip;
    uint64_t events;     // of --sample-on: the sample that is being taken stands for these, and not for time
    uint64_t owed_ns;    // CPU time that the next sample also stands for
    uint64_t skipped_ns; // the part of that which is owed by skipped samples
    uint64_t stack_start, stack_end; // no other thread will unmap what lies between them
    struct channel_writer writer;
    struct trigger trigger;
    struct thinning thinning;
    uint32_t recent_rule_count;
    uint16_t recent_rules[128]; // the entries of the rule cache that the last walk used

    struct channel_writer tally_writer;
    struct thread *_Atomic next_free;
    void *(*routine)(void *);
    void *argument;
    size_t stack_bytes;
    uint64_t inherited_block; // see mask_pretended_block
    stack_t job_stack;        // the alternate one that the program believes it has

    struct proven_steps proven_steps;
    struct memory stack;
    struct trace trace;
    struct script_walk script; // large, and untouched unless there is an interpreter
};

// Null in a thread that is not sampled.
extern __thread struct thread *this_thread;

// The stack for our signal handler lies just below its thread's state. Its odd size tells it from the job's.
enum { SIGNAL_STACK_BYTES = (256 << 10) - 592 };

static inline stack_t thread_signal_stack(struct thread *thread)
{
    return (stack_t){.ss_sp = (char *)thread - SIGNAL_STACK_BYTES, .ss_size = SIGNAL_STACK_BYTES};
}

// `this_thread`, for a signal handler of ours. It is also null while the job has moved the thread pointer, as
// some runtimes do for their own threads. With null, the handler must touch no thread-local variable.
struct thread *thread_interrupted(const ucontext_t *context);

static inline uint32_t thread_region(const struct thread *thread)
{
    return thread->region ? *thread->region : 0;
}

// Keeps samples off the calling thread's writer and trace until it is released. False if the caller is a
// signal handler of the job's that interrupted a holder.
static inline bool thread_hold(struct thread *thread)
{
    if (thread->is_held)
        return false;
    thread->is_held = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static inline void thread_release(struct thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_held = false;
}

// Room for a record of the calling thread, outside our signal handler. Null if there is none, or the
// thread cannot be held. thread_commit must follow.
void *thread_reserve(struct thread *thread, enum record_type type, size_t size);
void thread_commit(struct thread *thread, struct record *record);

// Both take over the writer's block.
void thread_start_main(struct channel_writer *writer);
void thread_after_fork(struct channel_writer *writer);

// The calling thread goes on without us, and the kernel is given the job's view of its signals. True if its
// state is then free.
bool thread_leave(void);

// Tells the collector the last figures of the calling thread and of the process.
void thread_report_exit(void);

// Gives back the calling thread's block, in case the image ends here.
void thread_seal(void);
