#include "record/collect/outside/running.h"

#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/naming/scripts.h"

#include <string.h>

// Of a sample, for what is in the process now to be taken as it was then, with no further check.
#define FRESH_NS (500 * NS_PER_US)

enum { COMPARED_BYTES = 256, START_FRAMES_BYTES = 128 };

// The process as it was: the sample's copy of the stack, laid over what is there now.
struct snapshot {
    struct memory_source now;
    uint64_t sp, fp;
    struct cursor stack;
    bool is_whole;
};

// The kernel copies nothing below the stack pointer. Tables point there only for a register that the function
// has just restored, and of those a walk needs the frame pointer.
static size_t fetch_from_snapshot(long context, uint64_t address, void *bytes, size_t size)
{
    const struct snapshot *snapshot = (const struct snapshot *)context;
    uint8_t *out = bytes;
    size_t done = 0;
    if (snapshot->sp - address <= MEMORY_VIEW_BYTES)
        for (; done < size && address + done < snapshot->sp; done++)
            out[done] = (uint8_t)(snapshot->fp >> (address + done) % sizeof snapshot->fp * 8);
    uint64_t offset = address + done - snapshot->sp;
    if (offset < cursor_remaining(&snapshot->stack)) {
        size_t piece = MIN(size - done, cursor_remaining(&snapshot->stack) - offset);
        memcpy(out + done, snapshot->stack.at + offset, piece);
        done += piece;
    }
    if (done == size || (done && snapshot->is_whole))
        return done;
    return done + snapshot->now.fetch(snapshot->now.context, address + done, out + done, size - done);
}

static bool top_is_unchanged(const struct snapshot *snapshot)
{
    uint8_t now[COMPARED_BYTES];
    size_t offset = since(sizeof now, cursor_remaining(&snapshot->stack));
    return cursor_remaining(&snapshot->stack) >= sizeof now &&
           snapshot->now.fetch(snapshot->now.context, snapshot->sp + offset, now, sizeof now) == sizeof now &&
           memcmp(now, snapshot->stack.at + offset, sizeof now) == 0;
}

// The frames beyond the copy were read from the process, which may have left them since.
static void keep_certain_frames(const struct snapshot *snapshot, struct trace *trace)
{
    uint32_t kept = 1;
    while (kept < trace->count &&
           trace->stack_pointers[kept] - snapshot->sp <= cursor_remaining(&snapshot->stack))
        kept++;
    if (kept == trace->count || top_is_unchanged(snapshot))
        return;
    trace->frames[kept] = FRAME_WORD(TAG_MARKER, MARKER_BROKEN);
    trace->stack_pointers[kept] = UINT64_MAX;
    trace->count = kept + 1;
}

// A C library with no tables, as musl is, hides only its own few frames above `main`.
static void accept_near_start(const struct live_process *process, struct trace *trace)
{
    if (trace->count > 1 && trace->frames[trace->count - 1] == FRAME_WORD(TAG_MARKER, MARKER_BROKEN) &&
        process->first_stack_pointer - trace->stack_pointers[trace->count - 2] < START_FRAMES_BYTES)
        trace->count--;
}

static bool is_running(const struct live_thread *thread)
{
    char text[16];
    proc_read(NULL, thread->process->pid, thread->tid, "syscall", text, sizeof text);
    return *text == 'r';
}

static void add_script_frames(struct live_thread *thread, struct trace *trace)
{
    struct memory memory;
    memory_open(&memory, memory_of_thread(thread->tid), 0, 0);
    scripts_mix_from_outside(thread, &memory, trace);
}

bool running_walk(struct live_thread *thread, struct tap_record *sample, struct trace *trace)
{
    struct space *space = &thread->process->space;
    if (!space_is_ready(space))
        return false;
    const uint64_t *registers = sample->registers.value;
    struct snapshot snapshot = {space_memory(space, thread->tid), registers[REGISTER_SP],
                                registers[REGISTER_FP], sample->stack, sample->has_whole_stack};
    struct memory stack;
    memory_open(&stack, (struct memory_source){fetch_from_snapshot, (long)&snapshot}, 0, 0);
    struct walker walker = space_walker(space, thread->process->first_stack_pointer);
    trace->keeps_pointers = true;
    walk_stack(&walker, &stack, &sample->registers, trace);
    if (space->awaited)
        return false;
    accept_near_start(thread->process, trace);
    bool is_fresh = since(sample->time_ns, clock_ns(CLOCK_MONOTONIC)) < FRESH_NS;
    if (!is_fresh && !sample->has_whole_stack)
        keep_certain_frames(&snapshot, trace);
    // CPU time must not go to the line where the thread has gone on to wait.
    if (space_has_interpreter(space) && (is_fresh || is_running(thread)))
        add_script_frames(thread, trace);
    return true;
}

bool running_peek(struct live_thread *thread, struct trace *trace)
{
    if (!space_has_interpreter(&thread->process->space) || !is_running(thread))
        return false;
    trace->depth = 0;
    trace->keeps_pointers = true;
    trace_push(trace, FRAME_WORD(TAG_MARKER, MARKER_BROKEN), UINT64_MAX);
    trace_finish(trace);
    add_script_frames(thread, trace);
    return --trace->count > 0; // a script's own frames are whole, so the marker goes
}
