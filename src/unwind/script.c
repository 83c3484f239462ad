#include "unwind/script.h"

#include "base/hash.h"

#include <stdatomic.h>
#include <string.h>

uint64_t script_recall(struct script_walk *walk, uint64_t key)
{
    key = hash_mix(key, walk->cache_salt);
    if (walk->recalled_count < COUNT_OF(walk->recalled))
        walk->recalled[walk->recalled_count++] = key % SCRIPT_CACHE_SETS;
    struct script_entry *set = walk->cache->sets[key % SCRIPT_CACHE_SETS];
    for (int way = 0; way < SCRIPT_CACHE_WAYS; way++) {
        uint64_t value = atomic_load_explicit(&set[way].value, memory_order_acquire);
        if ((atomic_load_explicit(&set[way].key_xor_value, memory_order_relaxed) ^ value) == key)
            return value;
    }
    return 0;
}

void script_remember(const struct script_walk *walk, uint64_t key, uint64_t value)
{
    key = hash_mix(key, walk->cache_salt);
    struct script_entry *set = walk->cache->sets[key % SCRIPT_CACHE_SETS];
    struct script_entry *entry = &set[hash_mix(key, set[0].key_xor_value) % SCRIPT_CACHE_WAYS];
    for (int way = SCRIPT_CACHE_WAYS - 1; way >= 0; way--)
        if (!set[way].value || (set[way].key_xor_value ^ set[way].value) == key)
            entry = &set[way];
    atomic_store_explicit(&entry->key_xor_value, key ^ value, memory_order_relaxed);
    atomic_store_explicit(&entry->value, value, memory_order_release);
}

void script_anchor(struct script_walk *walk, uint64_t stack_address)
{
    uint64_t *last = &walk->frames.stack_pointers[trace_slot(walk->frames.depth - 1)];
    if (walk->frames.depth && !*last)
        *last = stack_address;
}

// The stack pointer of the interpreter's outermost frame; 0 if the thread is not in the interpreter, and
// UINT64_MAX if only the frames that a broken walk lacks may be. The root is only a program's entry point.
static uint64_t outermost_entry(const struct interpreter *interpreter, const struct trace *native)
{
    for (uint32_t i = native->count - 1; i-- > 0;)
        if (extent_holds(interpreter->code, native->frames[i]))
            return native->stack_pointers[i];
    return native->frames[native->count - 1] == FRAME_WORD(TAG_MARKER, MARKER_BROKEN) ? UINT64_MAX : 0;
}

static void spread_anchors(struct trace *frames, uint64_t outermost)
{
    for (uint32_t i = frames->count; i-- > 0;) {
        outermost = frames->stack_pointers[i] ? frames->stack_pointers[i] : outermost;
        frames->stack_pointers[i] = outermost;
    }
}

// Where a native frame's part of the stack ends. Only an interpreter's frames and markers hold anchors.
static uint64_t reach_of(const struct interpreter *interpreter, const struct trace *native, uint32_t index)
{
    if (index + 1 == native->count)
        return UINT64_MAX;
    uint64_t frame = native->frames[index];
    bool may_hold = extent_holds(interpreter->code, frame) || frame_tag(frame) == TAG_MARKER;
    return may_hold ? native->stack_pointers[index + 1] - 1 : native->stack_pointers[index] - 1;
}

// `name` is a constant, and so is known by its address.
static uint64_t remark_frame(struct script_walk *walk, const char *name)
{
    uint64_t key = hash_mix(hash_mix(walk->interpreter->code.start, walk->kind), (uint64_t)name);
    uint64_t id = script_recall(walk, key);
    if (!id) {
        memcpy(walk->code.name, name, strlen(name) + 1);
        walk->code.file[0] = 0;
        walk->code.first_line = walk->code.detail_size = 0;
        walk->code.flags = SCRIPT_REMARK;
        id = script_define(walk);
        script_remember(walk, key, id);
    }
    return script_frame((uint32_t)id, 0);
}

static void interleave(struct script_walk *walk, struct trace *native)
{
    const struct interpreter *interpreter = walk->interpreter;
    const struct trace *script = &walk->frames;
    struct trace *mixed = &walk->mixed;
    mixed->depth = 0;
    mixed->keeps_pointers = true;
    if (walk->remark)
        trace_push(mixed, remark_frame(walk, walk->remark), native->stack_pointers[0]);
    for (uint32_t i = 0, next = 0; i < native->count; i++) {
        uint64_t reach = reach_of(interpreter, native, i);
        for (; next < script->count && script->stack_pointers[next] <= reach; next++)
            trace_push(mixed, script->frames[next], native->stack_pointers[i]);
        if (!interpreter->is_hidden || !extent_holds(interpreter->code, native->frames[i]))
            trace_push(mixed, native->frames[i], native->stack_pointers[i]);
    }
    trace_finish(mixed);
    native->count = mixed->count;
    memcpy(native->frames, mixed->frames, mixed->count * sizeof mixed->frames[0]);
    memcpy(native->stack_pointers, mixed->stack_pointers, mixed->count * sizeof mixed->stack_pointers[0]);
}

static void mix_one(struct script_walk *walk, struct trace *trace, uint64_t outermost)
{
    const struct interpreter_type *type = &interpreter_types[walk->kind];
    walk->frames.depth = 0;
    walk->frames.keeps_pointers = true;
    walk->remark = NULL;
    bool has_frames = type->walk(walk) && walk->frames.depth;
    if (!has_frames) {
        if (!walk->interpreter->is_hidden || outermost == UINT64_MAX)
            return;
        walk->frames.depth = 0;
        script_push(walk,
                    remark_frame(walk, "[interpreter]")); // it is starting or ending, or its frames are torn
    }
    trace_finish(&walk->frames);
    if (has_frames && type->anchor)
        type->anchor(walk);
    spread_anchors(&walk->frames, outermost);
    interleave(walk, trace);
}

// The job has pushed them out of the CPU's caches since the last walk, and they come faster all at once.
static void begin_walk(struct script_walk *walk)
{
    for (uint32_t i = 0; i < walk->recalled_count; i++)
        __builtin_prefetch(walk->cache->sets[walk->recalled[i]]);
    walk->recalled_count = 0;
    prefetch_begin(&walk->prefetch, walk->tid, walk->is_own_thread);
}

uint32_t script_mix(struct script_walk *walk, const struct interpreter *interpreters, struct trace *trace)
{
    bool has_begun = false;
    for (enum interpreter_kind kind = 0; kind < INTERPRETER_KINDS; kind++) {
        uint64_t outermost = interpreters[kind].is_known ? outermost_entry(&interpreters[kind], trace) : 0;
        if (!outermost || !interpreter_types[kind].walk)
            continue;
        if (!has_begun)
            begin_walk(walk);
        has_begun = true;
        walk->kind = kind;
        walk->interpreter = &interpreters[kind];
        walk->native = trace;
        mix_one(walk, trace, outermost);
    }
    return has_begun ? walk->prefetch.misses : 0;
}
