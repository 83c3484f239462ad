// What agents tell of their blocks and page faults.
#include "channel/blocks.h"
#include "record/collect/memory/memory.h"
#include "record/collect/memory/model.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/threads.h"

#include <sys/resource.h>

enum { MOST_REFUSALS = 64 }; // of one process; after those, ever fewer are saved

static void write_refusal(struct live_process *process, const struct block_stack_record *record,
                          uint32_t stack)
{
    struct refusal refusal = {job_time_us(process->job, record->record.time_ns), record->size,
                              record->limit_bytes == RLIM_INFINITY ? 0 : record->limit_bytes / 1024,
                              process_row(process), .stack = stack};
    if (process->memory->refusals++ < MOST_REFUSALS ||
        (process->memory->refusals & (process->memory->refusals - 1)) == 0)
        recording_write(&process->job->recording, ROW_REFUSAL, &refusal);
}

void memory_on_stack(struct live_process *process, const struct record *record)
{
    const struct block_stack_record *told = (const struct block_stack_record *)record;
    struct process_memory *memory = memory_of_process(process);
    AUTO(stack_memo_free) struct stack_memo memo = {0};
    size_t count = (record->size - sizeof *told) / sizeof told->frames[0], ours = 0;
    for (const struct mapping *at; ours < count && (at = space_find(&process->space, told->frames[ours]));)
        if (at->binary->is_ours)
            ours++;
        else
            break;
    uint32_t stack = stacks_define(&process->space, &memo, told->frames + ours, count - ours);
    ((struct block_stack *)table_upsert(&process->job->memory->stacks, &told->stack, NULL))->stack = stack;
    memory->slots = told->slots;
    memory->has_glibc_heap = told->has_glibc_heap;
    if (!told->address) {
        write_refusal(process, told, stack);
    } else if (told->size >= BLOCK_LARGE_BYTES) {
        memory->latest.address = told->address;
        memory->latest.size = told->size;
        memory->latest.seen_bytes = 0;
        memory->latest.was_weighed = false;
        memory->latest.stack = stack;
    }
}

void memory_on_faults(struct live_process *process, const struct sample_record *sample, size_t frame_count)
{
    struct live_thread *thread = thread_find(process, sample->record.tid);
    if (!thread)
        return;
    struct touch touch = {thread->sampled_place.stack, false, sample->touched.faults,
                          1024.0 * sample->touched.gained_kib};
    for (int kind = 0; kind < INTERPRETER_KINDS; kind++)
        touch.is_for_script |= process->space.interpreters[kind].is_known && thread->tid != process->pid;
    for (size_t i = 0; i < frame_count; i++)
        touch.is_for_script &= frame_tag(sample->frames[i]) != TAG_SCRIPT;
    touches_add(&memory_of_process(process)->touches, touch);
}
