#include "job/agent/thread.h"

#include "job/agent/agent.h"
#include "job/agent/exit_counts.h"
#include "job/agent/signals/signals.h"
#include "job/agent/thread_states.h"
#include "job/files/files.h"
#include "job/probe/lookup.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <threads.h>

// Enough for what the C library keeps above a thread's descriptor.
enum { DESCRIPTOR_BYTES = 4096 };

#define MOST_MAIN_STACK_BYTES (64ULL << 30)

__thread struct thread *this_thread;

// From a thread's pointer to its `this_thread`. It is the same in every thread.
static uint64_t this_thread_offset;

static struct {
    pthread_once_t once;
    pthread_key_t key;
    bool exists;
} exit_hook = {PTHREAD_ONCE_INIT};

// The kernel may have been given another alternate stack behind our back.
static struct thread *state_by_variable(uint64_t pointer)
{
    struct thread **variable = (struct thread **)(pointer + this_thread_offset);
    bool is_readable = memory_is_readable((uint64_t)variable) &&
                       memory_is_readable((uint64_t)*variable + offsetof(struct thread, pointer));
    return is_readable ? *variable : NULL;
}

EACH_SAMPLE struct thread *thread_interrupted(const ucontext_t *context)
{
    if (UNLIKELY(!agent.image))
        return NULL;
    uint64_t pointer = machine_thread_pointer();
    stack_t stack = context->uc_stack;
    struct thread *thread = LIKELY(stack.ss_size == SIGNAL_STACK_BYTES)
                                ? (struct thread *)((char *)stack.ss_sp + SIGNAL_STACK_BYTES)
                                : state_by_variable(pointer);
    if (UNLIKELY(!thread || !thread->pointer))
        return NULL;
    if (LIKELY(thread->pointer == pointer))
        return thread;
    channel_note(&agent.channel, NOTE_THREAD_POINTER_MOVED, 0);
    return NULL;
}

void *thread_reserve(struct thread *thread, enum record_type type, size_t size)
{
    if (!thread_hold(thread))
        return NULL;
    void *record = agent_reserve(&thread->writer, type, size);
    if (!record)
        thread_release(thread);
    return record;
}

void thread_commit(struct thread *thread, struct record *record)
{
    agent_commit(&thread->writer, record, thread->tid);
    thread_release(thread);
}

void thread_seal(void)
{
    struct thread *thread = this_thread;
    if (thread && thread_hold(thread)) {
        channel_seal(&thread->writer, agent.image);
        thread_release(thread);
    }
}

static void start_sampling(struct thread *thread)
{
    thread->tid = (uint32_t)SYSCALL(gettid);
    thread->owed_ns = thread->skipped_ns = thread->samples_to_skip = 0;
    thread->thinning = (struct thinning){0};
    thread->is_held = false;
    thread->region = NULL;
    this_thread = thread;
    atomic_signal_fence(memory_order_seq_cst);
    thread->pointer = machine_thread_pointer();
    trigger_start(&thread->trigger, thread->tid);
}

// Returns its CPU time.
static uint64_t report_end(struct thread *thread)
{
    struct rusage usage = {0};
    SYSCALL(getrusage, RUSAGE_THREAD, &usage);
    struct thread_end_record *end = thread_reserve(thread, RECORD_THREAD_END, sizeof *end);
    if (!end)
        return 0;
    uint64_t cpu_ns = end->cpu_ns = agent_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    end->times_blocked = (uint64_t)usage.ru_nvcsw;
    SYSCALL(prctl, PR_GET_NAME, end->name);
    thread_commit(thread, &end->record);
    return cpu_ns;
}

void thread_report_exit(void)
{
    struct thread *thread = this_thread;
    if (!thread)
        return;
    files_unmapping(NULL, SIZE_MAX);
    report_end(thread);
    struct exit_record *record = thread_reserve(thread, RECORD_EXIT, sizeof *record);
    if (record) {
        exit_counts_fill(record);
        thread_commit(thread, &record->record);
    }
    thread_seal();
}

bool thread_leave(void)
{
    struct thread *thread = this_thread;
    if (!thread)
        return false;
    thread->pointer = 0;
    atomic_signal_fence(memory_order_seq_cst);
    this_thread = NULL;
    return signals_leave_thread(thread);
}

static void end_thread(void *state)
{
    struct thread *thread = state;
    if (!agent_is_on())
        return;
    uint32_t ticks_met = thread->trigger.ticks_met;
    trigger_stop(&thread->trigger);
    crowding_thread_ends(report_end(thread), ticks_met);
    if (thread_leave())
        thread_states_release(thread);
}

void thread_start_main(struct channel_writer *writer)
{
    struct thread *thread = thread_states_acquire();
    if (!thread)
        return;
    // The kernel keeps other mappings out of the room that the limit gives the stack.
    struct rlimit limit = {0};
    SYSCALL(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    thread->stack_end = agent.first_stack_pointer;
    thread->stack_start = thread->stack_end - MIN(limit.rlim_cur, MOST_MAIN_STACK_BYTES);
    thread->writer = *writer;
    this_thread_offset = (uint64_t)&this_thread - machine_thread_pointer();
    signals_enter_thread(thread);
    start_sampling(thread);
}

void thread_after_fork(struct channel_writer *writer)
{
    // The blocks of the free states are the parent's, which their writers find out.
    if (this_thread) {
        this_thread->writer = *writer;
        start_sampling(this_thread);
    }
}

// Calls the job's routine as a tail call, so that its stacks look as they do without us.
static void *run_thread(void *state)
{
    struct thread *thread = state;
    void *(*routine)(void *) = thread->routine;
    void *argument = thread->argument;
    // A thread's descriptor lies at the top of its stack. On aarch64 its variables lie above that.
    thread->stack_end = (uint64_t)NEXT(pthread_self)();
    uint64_t top = MAX(thread->stack_end, (uint64_t)&this_thread);
    thread->stack_start = top - (thread->stack_bytes - DESCRIPTOR_BYTES);
    if (NEXT(pthread_setspecific)(exit_hook.key, thread) == 0) {
        signals_enter_thread(thread);
        start_sampling(thread);
        struct record *record = thread_reserve(thread, RECORD_THREAD_START, sizeof *record);
        if (record)
            thread_commit(thread, record);
        // It may never write again, and thousands of idle threads must not hold every block.
        if (record && thread->writer.block >= agent.channel.blocks + agent.channel.block_count / 2)
            thread_seal();
    }
    return routine(argument);
}

static void make_exit_hook(void)
{
    exit_hook.exists = NEXT(pthread_key_create)(&exit_hook.key, end_thread) == 0;
}

static size_t stack_bytes_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t size = 0;
    if (!attributes)
        NEXT(pthread_attr_init)(&defaults);
    NEXT(pthread_attr_getstacksize)(attributes ? attributes : &defaults, &size);
    return MAX(size, DESCRIPTOR_BYTES);
}

// Null if the new thread is to run without us.
static struct thread *prepare_thread(const pthread_attr_t *attributes, void *(*routine)(void *),
                                     void *argument)
{
    if (!agent_is_on() || agent.channel.header->is_closed)
        return NULL;
    NEXT(pthread_once)(&exit_hook.once, make_exit_hook);
    struct thread *thread = exit_hook.exists ? thread_states_acquire() : NULL;
    if (thread) {
        thread->routine = routine;
        thread->argument = argument;
        thread->stack_bytes = stack_bytes_of(attributes);
        thread->inherited_block = mask_pretended_block();
    }
    return thread;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument)
{
    struct thread *thread = prepare_thread(attributes, routine, argument);
    bool is_blocked = !thread && mask_make_true();
    int result = NEXT(pthread_create)(handle, attributes, thread ? run_thread : routine, thread ?: argument);
    if (is_blocked)
        mask_pretend_again();
    if (thread && result != 0)
        thread_states_release(thread);
    return result;
}

// A C11 routine returns an int where a POSIX one returns a pointer, in the same register.
EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct thread *thread = prepare_thread(NULL, (void *(*)(void *))(void (*)(void))routine, argument);
    bool is_blocked = !thread && mask_make_true();
    int result = NEXT(thrd_create)(handle, thread ? (thrd_start_t)(void (*)(void))run_thread : routine,
                                   thread ?: argument);
    if (is_blocked)
        mask_pretend_again();
    if (thread && result != thrd_success)
        thread_states_release(thread);
    return result;
}
