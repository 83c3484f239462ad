#include "channel/blocks.h"

#include "core/alloc.h"
#include "record/collect/memory/weighing.h"

#include <string.h>

static int by_address(const void *left, const void *right)
{
    return COMPARE(((const struct block_slot *)left)->address, ((const struct block_slot *)right)->address);
}

// The job can overwrite its table, and changes it while it is read.
static bool is_possible(const struct block_slot *slot)
{
    return slot->address > BLOCK_BUSY && slot->address < INT64_MAX &&
           slot->block.size < INT64_MAX - slot->address && slot->block.multiple >= 1 &&
           slot->block.multiple < 1e15;
}

// Returns how many are in use, which are then the first, in order.
static size_t read_slots(struct weighing *weighing, struct block_slot *slots)
{
    struct live_process *process = weighing->process;
    struct job_memory *memory = process->job->memory;
    struct memory_source source = memory_of_thread(process->pid);
    size_t size = BLOCK_SLOTS * sizeof *slots, count = 0;
    weighing->has_blocks = source.fetch(source.context, process->memory->slots, slots, size) == size;
    // A process that has exited or replaced its program meanwhile has no page there.
    if (!weighing->has_blocks && !memory->has_told_of_refusal &&
        pagemap_weigh(&weighing->map, process->memory->slots, process->memory->slots + size).own > 0) {
        recording_note(&process->job->recording, "Memory by line",
                       "the kernel does not let sonde read the job's memory", NULL, 0);
        memory->has_told_of_refusal = true;
    }
    for (size_t i = 0; weighing->has_blocks && i < BLOCK_SLOTS; i++)
        if (is_possible(&slots[i]))
            memcpy(&slots[count++], &slots[i], sizeof *slots);
    vec_sort(slots, count, sizeof *slots, by_address);
    return count;
}

// The allocator has touched the page of a block that is smaller than one.
static struct pages weigh_block(const struct weighing *weighing, const struct block *block, uint64_t start,
                                uint64_t end)
{
    if (block->size < weighing->map.page_bytes && !block->is_mapping && !weighing->has_relatives)
        return (struct pages){.own = (double)(end - start)};
    return pagemap_weigh(&weighing->map, start, end);
}

void weighing_add_blocks(struct weighing *weighing)
{
    struct process_memory *memory = weighing->process->memory;
    if (!memory->slots)
        return;
    static struct block_slot *slots; // kept, since new pages would cost more than the reading
    slots = slots ?: alloc_zeroed(BLOCK_SLOTS, sizeof *slots);
    size_t count = read_slots(weighing, slots);
    memory->latest.was_weighed = true;
    memory->latest.seen_bytes = memory->latest.size; // so it has no room if it is gone
    for (size_t i = 0; i < count; i++) {
        const struct block *block = &slots[i].block;
        // A mapping that has lost its end may have had another block put there.
        uint64_t start = slots[i].address, end = start + block->size + block->overhead_bytes;
        end = i + 1 < count ? MIN(end, slots[i + 1].address) : end;
        struct placed_block placed = {start,
                                      end,
                                      {{block->is_mapping ? HOLDING_MAPPING : HOLDING_HEAP,
                                        memory_stack(weighing->process->job->memory, block->stack)},
                                       .allocated_bytes = (double)block->size * block->multiple}};
        struct pages pages = weigh_block(weighing, block, start, end);
        pages.file = 0;
        pages_add(&placed.part.pages, pages, block->multiple);
        placed.part.variance = block_variance(block, (float)placed.part.pages.own);
        VEC_PUSH(&weighing->blocks, placed);
        if (start == memory->latest.address)
            memory->latest.seen_bytes = (uint64_t)pages.own;
    }
}
