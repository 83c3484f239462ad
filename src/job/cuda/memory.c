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

// One that is known by its handle counts only through its first mapping.
enum block_kind { BY_ADDRESS, BY_HANDLE };

struct block {
    struct map_key key; // its address or handle, and which of those
    struct map_key holder;
    uint64_t bytes;  // 0 once it is freed
    uint64_t handle; // that it maps
    bool is_mapped, ends_with_context;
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

static struct block *live_block(uint64_t name, enum block_kind kind)
{
    struct block *block = name ? map_find(&memory.blocks, sizeof *block, name, kind) : NULL;
    return block && block->bytes ? block : NULL;
}

// Returns its size.
static uint64_t release_block(uint64_t name, enum block_kind kind)
{
    struct block *block = live_block(name, kind);
    if (!block)
        return 0;
    uint64_t bytes = block->bytes;
    block->bytes = 0;
    memory.live_blocks--;
    if (kind == BY_HANDLE)
        return bytes;
    struct block *created = live_block(block->handle, BY_HANDLE);
    if (created)
        created->is_mapped = false;
    struct holder *holder =
        map_find(&memory.holders, sizeof *holder, block->holder.first, block->holder.second);
    holder->bytes -= bytes;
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
        struct block *copy =
            block->bytes ? map_upsert(&kept, sizeof *copy, block->key.first, block->key.second) : NULL;
        if (copy)
            *copy = *block;
    }
    map_free(&memory.blocks);
    memory.blocks = kept;
}

static struct block *new_block(uint64_t name, enum block_kind kind, struct block block)
{
    release_block(name, kind); // it went with its context
    drop_freed_blocks();
    struct block *kept = name && block.bytes ? map_upsert(&memory.blocks, sizeof *kept, name, kind) : NULL;
    if (kept) {
        block.key = kept->key;
        *kept = block;
        memory.live_blocks++;
    }
    return kept;
}

static struct holder *holder_of(struct map_key key)
{
    struct holder *holder = map_upsert(&memory.holders, sizeof *holder, key.first, key.second);
    if (holder && !holder->number)
        holder->number = memory.holders.count;
    return holder;
}

static void hold(uint64_t address, struct block block)
{
    struct holder *holder = holder_of(block.holder);
    if (!holder || !new_block(address, BY_ADDRESS, block))
        return;
    holder->bytes += block.bytes;
    announce(holder, 0);
}

// A handle that this process did not create on a device is the host's memory, or another process's.
static void hold_mapping(const uint64_t *arguments, uint64_t site)
{
    struct block *created = live_block(arguments[3], BY_HANDLE);
    if (!created || created->is_mapped)
        return;
    created->is_mapped = true;
    hold(arguments[0], (struct block){.holder = {created->holder.first, site}, arguments[1], arguments[3]});
}

// Managed memory lies wherever it was last used, and may be more than the device has, so it is left out.
void memory_notice(const struct driver *driver, enum effect effect, const uint64_t *arguments, int result)
{
    bool is_refused = result == DRIVER_OUT_OF_MEMORY;
    if (!is_refused && (result || effect == EFFECT_ALLOCATE_MANAGED))
        return;
    const struct driver_allocation *asked = effect == EFFECT_CREATE ? (const void *)arguments[2] : NULL;
    int device = asked ? asked->device : 0;
    if (asked ? asked->place != DRIVER_ON_DEVICE : driver->current_device(&device) != 0)
        return;
    struct block block = {
        .holder = {(uint64_t)device + 1, asked && !is_refused ? 0 : (uint64_t)calls_find_site()},
        arguments[1],
        .ends_with_context = effect != EFFECT_ALLOCATE_POOLED};
    if (effect == EFFECT_ALLOCATE_ROWS)
        block.bytes = arguments[3] * (is_refused ? arguments[2] : *(const uint64_t *)arguments[1]);
    pthread_mutex_lock(&memory.lock);
    struct holder *refused = is_refused ? holder_of(block.holder) : NULL;
    if (refused)
        announce(refused, block.bytes);
    else if (!is_refused && effect == EFFECT_MAP)
        hold_mapping(arguments, block.holder.second);
    else if (!is_refused && asked)
        new_block(*(const uint64_t *)arguments[0], BY_HANDLE, block);
    else if (!is_refused)
        hold(*(const uint64_t *)arguments[0], block);
    pthread_mutex_unlock(&memory.lock);
}

// One call can unmap several blocks that lie end to end.
void memory_release(enum effect effect, const uint64_t *arguments)
{
    uint64_t name = arguments[0], end = name + (effect == EFFECT_UNMAP ? arguments[1] : 1);
    pthread_mutex_lock(&memory.lock);
    for (uint64_t size = 1; size && name < end; name += size)
        size = release_block(name, effect == EFFECT_DROP ? BY_HANDLE : BY_ADDRESS);
    pthread_mutex_unlock(&memory.lock);
}

// What is mapped or comes from a pool belongs to no context: see cuDevicePrimaryCtxReset in cuda.h.
void memory_reset(int device)
{
    pthread_mutex_lock(&memory.lock);
    const struct block *blocks = (const struct block *)memory.blocks.entries;
    for (size_t i = 0; blocks && i <= memory.blocks.mask; i++)
        if (blocks[i].ends_with_context && blocks[i].key.second == BY_ADDRESS &&
            blocks[i].holder.first == (uint64_t)device + 1)
            release_block(blocks[i].key.first, BY_ADDRESS);
    pthread_mutex_unlock(&memory.lock);
}
