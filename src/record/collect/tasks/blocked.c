#include "record/collect/tasks/blocked.h"

#include "record/collect/files/wait_objects.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/naming/scripts.h"
#include "record/collect/regions.h"
#include "record/system/system_calls.h"

#include <string.h>

// For a process that has made itself undumpable, or a system that forbids ptrace, the state is all there is.
static bool look_at_state(const struct live_thread *thread, struct blocked *blocked)
{
    struct proc_stat stat;
    if (!proc_read_stat(NULL, thread->process->pid, thread->tid, &stat) || strchr("RZX", stat.state))
        return false;
    blocked->state = stat.state == 'D' ? STATE_DISK : stat.state == 'S' ? STATE_OTHER : STATE_STOPPED;
    return true;
}

bool blocked_look(struct live_thread *thread, struct blocked *blocked)
{
    struct live_process *process = thread->process;
    blocked->call[0] = NO_CALL;
    blocked->trace.count = 0;
    blocked->trace.keeps_pointers = true;

    // "running", or "NUMBER ARGUMENT*6 SP PC", or outside a system call "-1 SP PC".
    char text[256];
    if (!proc_read(NULL, process->pid, thread->tid, "syscall", text, sizeof text))
        return look_at_state(thread, blocked);
    uint64_t numbers[9];
    size_t count = proc_numbers(text, numbers, COUNT_OF(numbers));
    if (count < 3 || !numbers[count - 1] || !space_is_ready(&process->space))
        return false;
    if (count == COUNT_OF(numbers))
        memcpy(blocked->call, numbers, sizeof blocked->call);
    if (process->stat.state == 'T' || process->stat.state == 't')
        blocked->state = STATE_STOPPED;
    else
        blocked->state = count == 3 ? STATE_DISK : system_call_state(process->pid, numbers[0], numbers + 1);
    if (blocked->state == STATE_LOCK && scripts_is_lock(&process->space, numbers[1]))
        blocked->state = STATE_GIL;

    struct registers registers = {0};
    register_set(&registers, REGISTER_SP, numbers[count - 2]);
    register_set(&registers, REGISTER_PC, numbers[count - 1]);
    struct memory stack;
    memory_open(&stack, memory_of_thread(thread->tid), 0, 0);
    struct walker walker = space_walker(&process->space, process->first_stack_pointer);
    if (!process->is_shadow) {
        walk_stack(&walker, &stack, &registers, &blocked->trace);
        scripts_mix_from_outside(thread, &stack, &blocked->trace);
    }
    return !process->space.awaited;
}

struct place blocked_place(struct live_thread *thread, const struct blocked *blocked)
{
    uint32_t stack =
        stacks_define(&thread->process->space, &thread->memo, blocked->trace.frames, blocked->trace.count);
    return (struct place){stack, regions_look(thread), blocked->state,
                          wait_object(thread, blocked->state, blocked->call)};
}
