#include "job/agent/memory/table.h"

#include <stddef.h>

_Static_assert(BLOCK_HASHES == 1 << (64 - 49), "block_hash must reach all of the filter");

struct block_totals block_totals;
LARGE_BSS struct block_table block_table;

static size_t bucket_number(uint64_t address)
{
    return address * 0x9e3779b97f4a7c15 / (UINT64_MAX / BLOCK_BUCKETS + 1);
}

static struct block_slot *bucket_of(uint64_t address)
{
    return &block_table.slots[bucket_number(address) * BLOCK_BUCKET_SLOTS];
}

static struct block_slot *slot_with(struct block_slot *bucket, uint64_t address)
{
    for (struct block_slot *slot = bucket; slot < bucket + BLOCK_BUCKET_SLOTS; slot++)
        if (atomic_load_explicit(&slot->address, memory_order_relaxed) == address)
            return slot;
    return NULL;
}

static float weight_of(const struct block *block)
{
    return (float)(block->size + block->overhead_bytes) * block->multiple;
}

static uint64_t small_bytes_of(const struct block *block)
{
    return block->size < BLOCK_LARGE_BYTES ? (uint64_t)weight_of(block) : 0;
}

static bool claim(struct block_slot *slot, uint64_t address)
{
    if (!slot || !atomic_compare_exchange_strong(&slot->address, &address, BLOCK_BUSY))
        return false;
    if (address != BLOCK_FREE) {
        block_table.filter[block_hash(address)]--;
        block_table.bucket_counts[bucket_number(address)]--;
        block_totals.count--;
        block_totals.small_bytes -= small_bytes_of(&slot->block);
    }
    return true;
}

static void fill(struct block_slot *slot, uint64_t address, struct block block)
{
    slot->block = block;
    block_table.filter[block_hash(address)]++;
    block_table.bucket_counts[bucket_number(address)]++;
    block_totals.count++;
    block_totals.small_bytes += small_bytes_of(&block);
    atomic_store_explicit(&slot->address, address, memory_order_release);
}

static void share_slot(struct block_slot *bucket, uint64_t address, struct block block, float chance)
{
    struct block_slot *lightest = bucket;
    for (struct block_slot *slot = bucket; slot < bucket + BLOCK_BUCKET_SLOTS; slot++)
        lightest = weight_of(&slot->block) < weight_of(&lightest->block) ? slot : lightest;
    uint64_t other = lightest->address;
    float own = weight_of(&block), others = weight_of(&lightest->block), both = own + others;
    // The other block is never out of its slot while it is kept, or its owner could free it unseen.
    if (chance * both >= own) {
        block_totals.small_bytes += lightest->block.size < BLOCK_LARGE_BYTES ? (uint64_t)own : 0;
        lightest->block.multiple *= both / others;
    } else if (other != BLOCK_BUSY && claim(lightest, other)) {
        block.multiple *= both / own;
        fill(lightest, address, block);
    }
}

void blocks_add(uint64_t address, struct block block, float chance)
{
    if (!atomic_load_explicit(&block_totals.were_any, memory_order_relaxed))
        block_totals.were_any = true;
    struct block_slot *bucket = bucket_of(address);
    // An earlier block at this address was freed behind our back.
    struct block_slot *slot = blocks_may_hold((void *)address) ? slot_with(bucket, address) : NULL;
    // An empty bucket is written to at once, since a read of a new page would cost a second fault.
    bool is_empty = !block_table.bucket_counts[bucket_number(address)];
    if (claim(slot, address) || (is_empty && claim(slot = bucket, BLOCK_FREE)) ||
        claim(slot = slot_with(bucket, BLOCK_FREE), BLOCK_FREE))
        fill(slot, address, block);
    else
        share_slot(bucket, address, block, chance);
}

bool blocks_take(uint64_t address, struct block *block)
{
    struct block_slot *slot = address > BLOCK_BUSY ? slot_with(bucket_of(address), address) : NULL;
    if (!claim(slot, address))
        return false;
    *block = slot->block;
    atomic_store_explicit(&slot->address, BLOCK_FREE, memory_order_release);
    return true;
}

bool blocks_hold(uint64_t address)
{
    return address > BLOCK_BUSY && block_table.bucket_counts[bucket_number(address)] &&
           slot_with(bucket_of(address), address);
}

void blocks_visit(void (*visit)(void *context, uint64_t address, const struct block *block), void *context)
{
    for (uint32_t first = 0; first < BLOCK_SLOTS; first += BLOCK_BUCKET_SLOTS) {
        bool is_empty = !block_table.bucket_counts[first / BLOCK_BUCKET_SLOTS];
        for (uint32_t i = first; !is_empty && i < first + BLOCK_BUCKET_SLOTS; i++) {
            uint64_t address = block_table.slots[i].address;
            struct block block = block_table.slots[i].block;
            if (address > BLOCK_BUSY)
                visit(context, address, &block);
        }
    }
}
