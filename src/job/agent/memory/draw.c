// Small blocks are drawn by their bytes: one in each interval. The interval grows with the number of blocks
// that are held, so the table stays small and the error stays near 1% of the heap. It is also longer while
// walks are costly, as when Python imports.
//
// A walk costs microseconds. Once a thread has spent its share of time on walks, the sites whose blocks are
// freed again are thinned, and each block that is kept stands for more. A site that only holds is never
// thinned.
#include "job/agent/memory/draw.h"

#include "base/clock.h"
#include "base/hash.h"
#include "job/agent/agent.h"
#include "job/agent/float_state.h"
#include "job/agent/memory/peak.h"
#include "job/agent/memory_limits.h"
#include "job/agent/sample.h"

#include <string.h>
#include <sys/resource.h>

enum {
    FIRST_INTERVAL_BYTES = 128 << 10,
    BLOCKS_PER_DOUBLING = 1024,
    BYTES_PER_WALK_NS = 32,
    MOST_MEAN_WALK_NS = 64 * NS_PER_US,
    WALK_SHARE = 500, // walks get one part in this of a thread's time
    FIRST_CREDIT_NS = NS_PER_MS / 2,
    MOST_CREDIT_NS = 4 * NS_PER_MS,
    COLD_SITE_NS = 100 * NS_PER_MS, // one that has had no walk for so long is no longer thinned
    HEAVY_BYTES = 4 << 20, // a block that stands for this much is thinned only for its own site's cost
    FIRST_BLOCKS = 64,
    FIRST_BYTES = 4 << 20,
    ALWAYS_TOLD_FAILURES = 16,
    SITES = 256,
    KNOWN_STACKS = 2048,
};

_Atomic size_t draw_certain_bytes;
__thread size_t draw_countdown;

static __thread struct {
    uint64_t random;
    uint64_t interval_bytes; // the mean of the one that is being counted down; 0 before the first
    uint64_t credited_at_ns;
    int64_t credit_ns;
} own;

// Calls of about one size, from one place at one depth of the stack. They count in two entries, and go by the
// less thinned, so a site that shares one entry with a busy site keeps its blocks. Races cost only accuracy.
static LARGE_BSS struct site {
    _Atomic uint64_t walked_ns;
    _Atomic uint32_t skips; // for each block that is kept
    atomic_bool has_freed;  // since its last walk
} sites[2][SITES];

static LARGE_BSS _Atomic uint64_t known_stacks[KNOWN_STACKS];
static bool has_glibc_heap;
static _Atomic uint64_t mean_walk_ns;
static uint64_t stack_salt; // an address means something else after an exec

static uint64_t next_random(void)
{
    own.random = (own.random ?: hash_mix(agent.first_stack_pointer + agent.pid, (uint64_t)&own)) + 1;
    return hash_mix(hash_mix(own.random, 0), 0);
}

static float next_chance(void)
{
    return (float)(next_random() >> 40) / (1 << 24);
}

static uint64_t update_interval(void)
{
    uint64_t interval_bytes = (uint64_t)FIRST_INTERVAL_BYTES
                              << MIN(block_totals.count / BLOCKS_PER_DOUBLING, 24);
    interval_bytes = MAX(interval_bytes, mean_walk_ns * BYTES_PER_WALK_NS & -FIRST_INTERVAL_BYTES);
    size_t certain_bytes = interval_bytes / 2 - DRAW_EXTRA_BYTES;
    if (atomic_load_explicit(&draw_certain_bytes, memory_order_relaxed) != certain_bytes)
        atomic_store_explicit(&draw_certain_bytes, certain_bytes, memory_order_relaxed);
    return interval_bytes;
}

void draw_start(bool sees_glibc_heap)
{
    has_glibc_heap = sees_glibc_heap;
    stack_salt = agent.image;
    update_interval();
}

// How many blocks this one stands for; 0 if it is not drawn after all. Intervals vary, so that they cannot
// keep step with a loop.
static float count_down(size_t size)
{
    bool is_certain = size >= draw_certain_bytes;
    uint64_t interval_bytes = update_interval(), counted = size + DRAW_EXTRA_BYTES;
    if (is_certain)
        return 1;
    if (!own.interval_bytes) {
        own.interval_bytes = interval_bytes;
        draw_countdown = next_random() % interval_bytes;
        if (draw_passes(size))
            return 0;
    }
    float multiple = (float)MAX(own.interval_bytes, counted) / (float)counted;
    own.interval_bytes = interval_bytes;
    draw_countdown = since(counted, draw_countdown + interval_bytes / 2 + next_random() % interval_bytes);
    return multiple;
}

struct walk {
    struct registers registers;
    uint64_t address, size, stack;
};

static void walk_and_tell(void *argument)
{
    struct walk *walk = argument;
    struct thread *thread = this_thread;
    sample_walk(thread, &walk->registers, true);
    size_t frame_bytes = thread->trace.count * sizeof thread->trace.frames[0];
    walk->stack = hash_mix(hash_bytes(thread->trace.frames, frame_bytes), stack_salt) | 1;
    _Atomic uint64_t *known = &known_stacks[walk->stack / 2 % KNOWN_STACKS];
    if (*known == walk->stack && walk->address && walk->size < BLOCK_LARGE_BYTES)
        return;
    struct block_stack_record *record =
        agent_reserve(&thread->writer, RECORD_BLOCK_STACK, sizeof *record + frame_bytes);
    if (!record)
        return;
    record->stack = walk->stack;
    record->slots = (uint64_t)block_table.slots;
    record->has_glibc_heap = has_glibc_heap;
    record->limit_bytes = walk->address ? 0 : MIN(limits_soft(RLIMIT_AS), limits_soft(RLIMIT_DATA));
    record->address = walk->address;
    record->size = walk->size;
    memcpy(record->frames, thread->trace.frames, frame_bytes);
    agent_commit(&thread->writer, &record->record, thread->tid);
    *known = walk->stack;
}

// Returns the stack's number, or 0.
static __attribute__((noinline)) uint64_t tell_stack(void *address, size_t size)
{
    struct walk walk = {.address = (uint64_t)address, .size = size};
    registers_capture(&walk.registers);
    sample_call_aside(walk_and_tell, &walk);
    return walk.stack;
}

// Returns how long the walk took.
static uint64_t pay_for_walk(uint64_t start_ns)
{
    uint64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC), spent_ns = since(start_ns, now_ns);
    int64_t earned_ns =
        own.credited_at_ns ? (int64_t)(since(own.credited_at_ns, now_ns) / WALK_SHARE) : FIRST_CREDIT_NS;
    own.credit_ns = MAX(MIN(own.credit_ns + earned_ns, MOST_CREDIT_NS) - (int64_t)spent_ns, 0);
    own.credited_at_ns = now_ns;
    atomic_store_explicit(&mean_walk_ns, (7 * mean_walk_ns + MIN(spent_ns, MOST_MEAN_WALK_NS)) / 8,
                          memory_order_relaxed);
    return spent_ns;
}

static struct site *site_of(const struct block *block, int which)
{
    return &sites[which][(which ? block->site / SITES : block->site) % SITES];
}

static void reset_if_cold(struct site *site, uint64_t now_ns)
{
    if (site->skips && since(site->walked_ns, now_ns) > COLD_SITE_NS)
        site->skips = 0;
}

static void adjust_site(struct site *site, const struct block *block, uint64_t start_ns, uint64_t spent_ns)
{
    bool is_cheap = (float)block->size * block->multiple >= HEAVY_BYTES &&
                    since(site->walked_ns, start_ns) > WALK_SHARE * spent_ns;
    uint32_t skips = site->skips;
    if (is_cheap || own.credit_ns > MOST_CREDIT_NS / 2)
        skips -= (skips + 3) / 4;
    else if (!own.credit_ns && site->has_freed)
        skips = MIN(skips + skips / 4 + 1, 1 << 20);
    atomic_store_explicit(&site->skips, skips, memory_order_relaxed);
    atomic_store_explicit(&site->has_freed, false, memory_order_relaxed);
    atomic_store_explicit(&site->walked_ns, start_ns, memory_order_relaxed);
}

// The first walks of a process are the dearest, and most processes are short and small. So its first blocks
// get no stack.
static bool is_among_first(const struct block *block)
{
    static _Atomic uint32_t count;
    if (atomic_load_explicit(&count, memory_order_relaxed) >= FIRST_BLOCKS)
        return false;
    bool is_small = (float)block_totals.small_bytes + (float)block->size * block->multiple < FIRST_BYTES;
    count += is_small ? 1 : FIRST_BLOCKS;
    return is_small;
}

void draw_block(void *address, struct block block, const void *caller)
{
    AUTO(float_state_restore) struct float_state floats = float_state_hold();
    block.multiple = count_down(block.size);
    if (block.multiple == 0 || !agent.image)
        return;
    if (is_among_first(&block)) {
        draw_restore(address, block);
        return;
    }
    uint64_t place = hash_mix((uint64_t)caller, (uint64_t)__builtin_frame_address(0));
    block.site = (uint16_t)hash_mix(place, (uint64_t)__builtin_clzll(block.size | 1));
    struct site *first = site_of(&block, 0), *second = site_of(&block, 1);
    uint64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC);
    reset_if_cold(first, now_ns);
    reset_if_cold(second, now_ns);
    uint32_t one_in = MIN(first->skips, second->skips) + 1;
    if (next_random() % one_in)
        return;
    block.multiple *= (float)one_in;
    block.stack = tell_stack(address, block.size);
    blocks_add((uint64_t)address, block, next_chance());
    uint64_t spent_ns = pay_for_walk(now_ns);
    adjust_site(first, &block, now_ns, spent_ns);
    adjust_site(second, &block, now_ns, spent_ns);
}

void draw_failure(size_t size)
{
    static _Atomic uint32_t failures;
    if (!agent.image)
        return;
    uint64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC);
    if (failures++ >= ALWAYS_TOLD_FAILURES && since(own.credited_at_ns, now_ns) < NS_PER_MS)
        return;
    tell_stack(NULL, size);
    pay_for_walk(now_ns);
}

bool draw_release(void *address, struct block *block)
{
    if (!blocks_hold((uint64_t)address))
        return false;
    AUTO(float_state_restore) struct float_state floats = float_state_hold();
    peak_check();
    if (!blocks_take((uint64_t)address, block))
        return false;
    for (int which = 0; which < 2; which++)
        atomic_store_explicit(&site_of(block, which)->has_freed, true, memory_order_relaxed);
    update_interval();
    return true;
}

void draw_restore(void *address, struct block block)
{
    AUTO(float_state_restore) struct float_state floats = float_state_hold();
    blocks_add((uint64_t)address, block, next_chance());
}
