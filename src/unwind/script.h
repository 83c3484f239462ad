// Puts a script's frames among the native ones. The same code runs in the agent's signal handler, on the
// interrupted thread, and in the collector, on a blocked one. So a walker calls nothing of the interpreter's,
// and reads only through script_read and `memory`.
#pragma once

#include "unwind/interpreter.h"
#include "unwind/prefetch.h"
#include "unwind/trace.h"

enum script_flag {
    SCRIPT_REMARK = 1,     // no function, but words in brackets such as "[garbage collection]"
    SCRIPT_IMPORT = 2,     // what runs below it is the loading of a package
    SCRIPT_FILE = 4,       // no code, but a script that was opened, for the language's `locate` to search
    SCRIPT_ALIEN = 8,      // no code: the interpreter has turned out to be of an unknown build
    SCRIPT_PRIMITIVE = 16, // compiled code of the interpreter's that works on a whole vector
};

enum { SCRIPT_MAX_NAME_BYTES = 256, SCRIPT_MAX_FILE_BYTES = 1024, SCRIPT_MAX_DETAIL_BYTES = 4096 };

// What is said once about a piece of script. The texts are UTF-8, and end in a NUL.
struct script_code {
    uint32_t first_line; // 0 if unknown
    uint32_t flags;
    uint32_t detail_size;
    char name[SCRIPT_MAX_NAME_BYTES];
    char file[SCRIPT_MAX_FILE_BYTES];        // may be empty, or relative
    uint8_t detail[SCRIPT_MAX_DETAIL_BYTES]; // for `locate` in record/collect/naming/scripts.c
};

// A frame is the id of its code and a position: its line (0 if unknown), or whatever `locate` understands.
enum { SCRIPT_POSITION_BITS = 24 };

// The position in code that was installed without its source, as R's packages are.
enum { SCRIPT_NO_SOURCE = (1 << SCRIPT_POSITION_BITS) - 1 };

static inline uint64_t script_frame(uint32_t code, uint64_t position)
{
    return FRAME_WORD(TAG_SCRIPT, (uint64_t)code << SCRIPT_POSITION_BITS |
                                      (position >> SCRIPT_POSITION_BITS ? 0 : position));
}

static inline uint32_t script_frame_code(uint64_t frame)
{
    return (uint32_t)(frame >> SCRIPT_POSITION_BITS);
}

static inline uint32_t script_frame_position(uint64_t frame)
{
    return (uint32_t)frame & ((1U << SCRIPT_POSITION_BITS) - 1);
}

enum { SCRIPT_CACHE_SETS = 4096, SCRIPT_CACHE_WAYS = 4 };

// Shared by threads with no lock, like the cache of rules. The child of a fork goes on using its parent's.
struct script_cache {
    struct script_entry {
        _Atomic uint64_t key_xor_value, value;
    } sets[SCRIPT_CACHE_SETS][SCRIPT_CACHE_WAYS];
};

// A walker gives up at this depth, and pushes MARKER_BROKEN.
enum { SCRIPT_MAX_DEPTH = 1 << 14 };

// It is large, and is kept from one walk to the next. It starts as all zeros.
struct script_walk {
    // Set by the caller of script_mix.
    struct memory *memory;
    struct script_cache *cache;
    uint64_t cache_salt; // tells apart the processes that share a cache
    uint32_t (*define)(void *context, enum interpreter_kind kind, const struct script_code *code);
    void *context;
    uint32_t tid;
    bool is_own_thread, is_main_thread;
    bool skips_primitives;             // which cost a third of a walk in R
    uint64_t descriptor;               // an address in the C library's record of the thread; 0 if unknown
    uint64_t hints[INTERPRETER_KINDS]; // whatever each walker likes to keep for this thread

    // For the walker.
    enum interpreter_kind kind;
    const struct interpreter *interpreter;
    const struct trace *native; // with its stack pointers
    struct trace frames;
    const char *remark; // to go below all the frames, native ones too; or null
    uint32_t recalled_count;
    uint16_t
        recalled[TRACE_MAX_FRAMES]; // the cache's sets that this walk has used, and the next is likely to
    struct prefetch prefetch;
    struct script_code code; // to fill in for script_define

    struct trace mixed;
};

// Adds the frames of the process's interpreters, one of each kind, to a trace that has its stack pointers.
// Returns how many reads had to be made one by one, which is what a walk costs.
uint32_t script_mix(struct script_walk *walk, const struct interpreter *interpreters, struct trace *trace);

// For what the next walk is likely to read too, which is then nearly free. For the rest, use `memory`.
static inline bool script_read(struct script_walk *walk, uint64_t address, void *bytes, size_t size)
{
    return prefetch_read(&walk->prefetch, walk->memory, address, bytes, size);
}

// Innermost first. It is placed with the next frame that has an anchor, or else outermost.
static inline void script_push(struct script_walk *walk, uint64_t frame)
{
    trace_push(&walk->frames, frame, 0);
}

// Says that the frames pushed since the last anchor are run by the native frame that holds this address of
// the native stack, and so lie just inside it.
void script_anchor(struct script_walk *walk, uint64_t stack_address);

// Tells the collector of `walk->code`. The id holds in all the job's processes; it is 0 on failure.
static inline uint32_t script_define(struct script_walk *walk)
{
    return walk->define(walk->context, walk->kind, &walk->code);
}

// A cache for ids, frames and the like, which may forget. Addresses are freed and used again, so a key is a
// hash of enough of an object's contents to tell it from its successor. Zero is what was not remembered.
uint64_t script_recall(struct script_walk *walk, uint64_t key);
void script_remember(const struct script_walk *walk, uint64_t key, uint64_t value);
