#include "job/cuda/memory.h"

#include "job/cuda/calls.h"
#include "job/cuda/tell.h"
#include "unwind/trace.h"

#include <pthread.h>
#include <stdlib.h>

struct holder {
    struct map_key key; // the device plus 1, and the site
    uint64_t number, bytes;
    bool is_known; // to the collector
};

struct block {
    struct map_key key; // its address
    struct map_key holder;
    uint64_t bytes; // 0 once it is freed
};

static struct {
    pthread_mutex_t lock;
    struct map holders, blocks;
    size_t live_blocks;
} memory = {PTHREAD_MUTEX_INITIALIZER};

// Each message has the whole amount, so one that is lost does no lasting harm.
static void announce(struct holder *holder, uint64_t refused_bytes)
{
    static uint64_t words[sizeof(struct gpu_memory) / sizeof(uint64_t) + TRACE_MAX_FRAMES];
    struct gpu_memory *message = (struct gpu_memory *)words;
    const struct call_site *site = (const struct call_site *)holder->key.second;
    size_t frame_bytes = site && !holder->is_known ? site->frame_count * sizeof(uint64_t) : 0;
    *message = (struct gpu_memory){holder->bytes, refused_bytes, holder->number};
    if (frame_bytes)
        memcpy(message->frames, site->frames, frame_bytes);
    holder->is_known |=
        tell(GPU_MESSAGE_MEMORY, (uint32_t)holder->key.first - 1, message, sizeof *message + frame_bytes);
}

// Returns its size.
static uint64_t release_block(uint64_t address)
{
    struct block *block = address ? map_find(&memory.blocks, sizeof *block, address, 0) : NULL;
    if (!block || !block->bytes)
        return 0;
    uint64_t bytes = block->bytes;
    struct holder *holder =
        map_find(&memory.holders, sizeof *holder, block->holder.first, block->holder.second);
    holder->bytes -= bytes;
    block->bytes = 0;
    memory.live_blocks--;
    announce(holder, 0);
    return bytes;
}

// A map forgets nothing by itself.
static void drop_freed_blocks(void)
{
    if (memory.blocks.count < 2 * memory.live_blocks + 4096)
        return;
    struct map kept = {0};
    const struct block *blocks = (const struct block *)memory.blocks.entries;
    for (const struct block *block = blocks; block <= blocks + memory.blocks.mask; block++) {
        struct block *copy = block->bytes ? map_upsert(&kept, sizeof *copy, block->key.first, 0) : NULL;
        if (copy)
            *copy = *block;
    }
    map_free(&memory.blocks);
    memory.blocks = kept;
}

static void add_block(struct holder *holder, uint64_t address, uint64_t bytes)
{
    release_block(address); // it went with its context
    drop_freed_blocks();
    struct block *block = map_upsert(&memory.blocks, sizeof *block, address, 0);
    if (!block)
        return;
    *block = (struct block){block->key, holder->key, bytes};
    memory.live_blocks++;
    holder->bytes += bytes;
    announce(holder, 0);
}

// Managed memory lies wherever it was last used, and may be more than the device has, so it is left out.
void memory_notice(const struct driver *driver, enum effect effect, const uint64_t *arguments, int result)
{
    bool is_refused = result == DRIVER_OUT_OF_MEMORY;
    bool is_given = !result && effect != EFFECT_CREATE && effect != EFFECT_ALLOCATE_MANAGED;
    int device;
    if (!(is_refused || is_given) || driver->current_device(&device) != 0)
        return;
    uint64_t address = !is_given ? 0 : effect == EFFECT_MAP ? arguments[0] : *(const uint64_t *)arguments[0];
    uint64_t bytes = effect != EFFECT_ALLOCATE_ROWS
                         ? arguments[1]
                         : arguments[3] * (is_given ? *(const uint64_t *)arguments[1] : arguments[2]);
    const struct call_site *site = calls_find_site();
    pthread_mutex_lock(&memory.lock);
    struct holder *holder = map_upsert(&memory.holders, sizeof *holder, (uint64_t)device + 1, (uint64_t)site);
    if (holder && !holder->number)
        holder->number = memory.holders.count;
    if (holder && is_refused)
        announce(holder, bytes);
    else if (holder && address && bytes)
        add_block(holder, address, bytes);
    pthread_mutex_unlock(&memory.lock);
}

void memory_release(uint64_t address, uint64_t bytes)
{
    pthread_mutex_lock(&memory.lock);
    for (uint64_t end = address + bytes, size = 1; size && address < end; address += size)
        size = release_block(address);
    pthread_mutex_unlock(&memory.lock);
}
