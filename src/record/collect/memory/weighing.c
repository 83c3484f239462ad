#include "record/collect/memory/weighing.h"

#include "channel/blocks.h"
#include "core/file.h"
#include "record/collect/model/thread.h"

static void weighing_free(struct weighing *weighing)
{
    pagemap_close(&weighing->map);
    vec_free(&weighing->blocks);
    vec_free(&weighing->parts);
}

static bool is_forked_from(const struct live_process *child, const struct live_process *parent)
{
    return parent && !child->end_ns && !child->stat.has_execed && !parent->has_vanished &&
           child->first_stack_pointer == parent->first_stack_pointer;
}

// Pages that a fork has shared count in the oldest of the family that is alive.
static void find_relatives(const struct live_process *process, bool *has_older, bool *has_younger)
{
    bool is_past = false;
    VEC_EACH (other, &process->job->processes) {
        if (*other == process)
            is_past = true;
        else if (is_past)
            *has_younger |= !(*other)->has_vanished && is_forked_from(*other, process);
        else
            *has_older |= !(*other)->end_ns && is_forked_from(process, *other);
    }
}

// Once the first thread has exited, the process's memory is seen only through another.
static uint32_t thread_to_ask(const struct live_process *process)
{
    if (process->stat.state == 'Z')
        VEC_EACH (thread, &process->threads)
            if (!(*thread)->end_ns && (*thread)->tid != process->pid)
                return (*thread)->tid;
    return 0;
}

static struct holder unknown_holder(const struct live_process *process)
{
    const char *program = process->image || !process->command.size ? NULL : path_name(process->command.bytes);
    return (struct holder){HOLDING_UNEXPLAINED,
                           .name = profile_intern(process->job->recording.profile, program)};
}

// The agent has left small blocks out of its touches, but cannot tell when a large one is filled.
static void discount_blocks(const struct live_process *process, const struct snapshot *before)
{
    struct process_memory *memory = process->memory;
    TABLE_EACH (const struct held, line, &memory->weighed.lines) {
        const struct held *old = before->lines.count ? table_find(&before->lines, &line->holder) : NULL;
        double gain = line->resident_bytes - (old ? old->resident_bytes : 0);
        if (KINDS_OF_BLOCKS & KIND_BIT(line->holder.kind) && gain >= BLOCK_LARGE_BYTES)
            touches_discount(&memory->touches, process->space.binaries, line->holder.stack, gain);
    }
}

// Pagemap cannot tell a page that is shared from the zero page. The resident size says how many can be
// shared.
static void add_parts(struct weighing *weighing, bool has_older, struct process_memory *memory)
{
    const struct live_process *process = weighing->process;
    AUTO(snapshot_free) struct snapshot before = memory->weighed;
    memory->weighed = (struct snapshot){0};
    struct pages sum = {0};
    VEC_EACH (part, &weighing->parts)
        pages_add(&sum, part->pages, 1);
    double private_bytes = (double)process->private_kib * 1024,
           shared_bytes = (double)process->shared_kib * 1024;
    double common_share =
        weighing->has_relatives && sum.common > 0 ? MIN(MAX(private_bytes - sum.own, 0) / sum.common, 1) : 0;
    double file_share = sum.file > shared_bytes ? shared_bytes / sum.file : 1; // one page may be mapped twice
    VEC_EACH (part, &weighing->parts) {
        double bytes = part->pages.own + part->pages.file * file_share;
        snapshot_add(&memory->weighed, part->holder,
                     bytes + (has_older ? 0 : part->pages.common * common_share),
                     has_older ? MIN(part->allocated_bytes, bytes) : part->allocated_bytes);
        snapshot_add_variance(&memory->weighed, part->holder, part->variance);
    }
    snapshot_add(&memory->weighed, (struct holder){HOLDING_CODE}, shared_bytes - sum.file, 0);

    double rest_bytes = private_bytes - sum.own - sum.common * common_share;
    if (has_older && !memory->weighed_kib) // so much came with the fork
        memory->touches.bytes = MAX(MIN(rest_bytes, memory->touches.bytes), 0);
    discount_blocks(process, &before);
    if (memory->touches.are_counted)
        touches_settle(&memory->touches, rest_bytes, &memory->weighed);
    else if (!has_older)
        snapshot_add(&memory->weighed, unknown_holder(process), rest_bytes, 0);
}

void weighing_run(struct live_process *process, uint64_t grain_bytes)
{
    struct process_memory *memory = memory_of_process(process);
    AUTO(weighing_free) struct weighing weighing = {process};
    bool has_older = false, has_younger = false;
    find_relatives(process, &has_older, &has_younger);
    weighing.has_relatives = has_older || has_younger;
    uint32_t tid = thread_to_ask(process);
    if (pagemap_open(&weighing.map, process->pid, tid, grain_bytes)) {
        weighing_add_blocks(&weighing);
        weighing_add_statics(&weighing);
        weighing_add_areas(&weighing, tid);
    }
    VEC_EACH (block, &weighing.blocks)
        VEC_PUSH(&weighing.parts, block->part);
    add_parts(&weighing, has_older, memory);
    memory->weighed_kib = process->private_kib + process->shared_kib;
    memory->weighed_cpu_ns = process->cpu_ns;
}
