// The shared memory between a job's processes and their collector. Each rank has its own, so none can
// overwrite or crowd out what another has recorded.
//
// It is a pool of blocks. A writer claims one, appends records, and seals it when it is full; the collector
// reads as they come, and frees it. Nobody waits for anybody, a thread that takes no sample costs nothing,
// and a writer that is killed halfway leaves no record half-written.
//
// The job can overwrite any of it, so each side keeps its own copy of what it must be able to trust.
#pragma once

#include "base/compiler.h"
#include "base/program.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// "<segment id>:<nonce>", in hex. The id alone could be anyone's on another host or in a container.
#define CHANNEL_VARIABLE "SONDE_CHANNEL"
#define AGENT_FILE_NAME "libsonde-agent.so"

// Without this option, GCC's AddressSanitizer refuses to start behind a preloaded library.
#define ASAN_BEHIND_US "verify_asan_link_order=0"

enum {
    CHANNEL_VERSION = 2,
    CHANNEL_BLOCK_BYTES = 8192,
    CHANNEL_MIN_BLOCKS = 64,
    CHANNEL_MAX_BLOCKS = 16384,
    CHANNEL_TALLY_KINDS = 32, // more than enum tally_kind has
    BLOCK_SEALED = 1 << 30,
};

// What the agent could not do. The collector has the words for each.
enum channel_note {
    NOTE_CHANNEL_FULL,
    NOTE_NO_TIMER,
    NOTE_NO_PERF_EVENT,
    NOTE_NO_THREAD_MEMORY,
    NOTE_TOO_MANY_MODULES,
    NOTE_SIGNAL_TAKEN,
    NOTE_CALLS_RESTRICTED,
    NOTE_THREAD_POINTER_MOVED,
    NOTE_TOO_MANY_TALLIES,
    NOTE_MPI_NOT_COUNTED,
    NOTE_NO_SAMPLED_EVENT,
    NOTE_COVERAGE_LOST,
    NOTE_CALLS_NOT_COUNTED,
    NOTE_NO_SAFE_TRIGGER,
    NOTE_UNFAIR_TICKS,
    NOTE_KINDS = 32
};

enum { SAMPLED_MAX_CONFIGS = 2 };

// The perf event of --sample-on.
struct sampled_event {
    uint64_t config_count; // 0 if there is none; otherwise one for each kind of core
    uint64_t type, configs[SAMPLED_MAX_CONFIGS], more_config[2];
    uint64_t period, rate_hz; // the rate holds if the period is 0
    uint64_t problem;         // enum counter_problem
    char name[96];
};

struct channel_settings {
    uint64_t period_ns;      // of CPU time between samples
    uint64_t tick_ns;        // the scheduler's
    uint32_t creator_pid;    // it and its descendants may read the job's memory
    uint32_t timers_intrude; // this kernel's CPU timers can interrupt a system call
    uint64_t keeps_interpreter_frames;
    uint64_t counts_calls; // of Python functions
    uint64_t traces_memory;
    struct sampled_event sampled;
    uint64_t traces_files;
    uint64_t keeps_rate; // the user chose it: see job/agent/thinning.h
};

struct channel_header {
    uint64_t nonce;
    uint64_t version;
    struct channel_settings settings;
    _Atomic uint32_t is_closed; // nobody reads any more
    _Atomic uint32_t last_image;
    _Atomic uint32_t last_code;   // see struct code_record
    _Atomic uint32_t blocks_used; // no block from here on has ever been claimed
    _Atomic uint32_t tally_blocks;
    struct {
        _Atomic uint32_t blocks; // whose first tally is of this kind
        _Atomic uint32_t was_refused;
    } tally_kinds[CHANNEL_TALLY_KINDS];
    struct {
        _Atomic uint32_t count, detail;
    } notes[NOTE_KINDS];
    struct native_programs native_programs;
    _Atomic uint32_t owners[CHANNEL_MAX_BLOCKS]; // the image that holds each block, or 0
};

struct channel_block {
    _Atomic uint32_t filled; // bytes of whole records, and BLOCK_SEALED
    _Atomic uint32_t owner;  // again, where the writer can check it at no cost
    _Alignas(8) uint8_t bytes[CHANNEL_BLOCK_BYTES - 8];
};

// One side's view of it.
struct channel {
    struct channel_header *header; // null if there is none
    struct channel_block *blocks;
    _Atomic uint32_t block_count; // that it has mapped, and may use
};

enum { CHANNEL_HEADER_BLOCKS = sizeof(struct channel_header) / CHANNEL_BLOCK_BYTES + 1 };

// The view of a channel that takes `size` bytes at `memory`.
static inline struct channel channel_over(void *memory, size_t size)
{
    size_t blocks = size / CHANNEL_BLOCK_BYTES - CHANNEL_HEADER_BLOCKS;
    return (struct channel){memory, (struct channel_block *)memory + CHANNEL_HEADER_BLOCKS,
                            blocks < CHANNEL_MAX_BLOCKS ? (uint32_t)blocks : CHANNEL_MAX_BLOCKS};
}

// How many blocks a process may map under this limit on its address space.
static inline uint32_t channel_blocks_within(uint64_t limit_bytes)
{
    enum { SHARES = 256 };
    return (uint32_t)MIN(MAX(limit_bytes / SHARES / CHANNEL_BLOCK_BYTES, CHANNEL_MIN_BLOCKS),
                         CHANNEL_MAX_BLOCKS);
}

// `detail` is an errno, or 0.
static inline void channel_note(const struct channel *channel, enum channel_note note, int detail)
{
    atomic_store_explicit(&channel->header->notes[note].detail, (uint32_t)detail, memory_order_relaxed);
    atomic_fetch_add_explicit(&channel->header->notes[note].count, 1, memory_order_relaxed);
}
