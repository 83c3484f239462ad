// What the job tells its collector. An *image* is a process between one fork or exec and the next, and has
// a number of its own, since pids are reused and differ between namespaces.
#pragma once

#include "unwind/interpreter.h"
#include "unwind/loaded.h"

#include <stdbool.h>
#include <stdint.h>

enum record_type {
    RECORD_START,
    RECORD_EXIT,
    RECORD_THREAD_START, // has no body
    RECORD_THREAD_END,
    RECORD_MODULE,
    RECORD_UNLOAD,
    RECORD_SAMPLE,
    RECORD_TALLY,
    RECORD_GPU, // see channel/gpu.h
    RECORD_REGION_ADDRESS,
    RECORD_INTERPRETER,
    RECORD_CODE,
    RECORD_RANK,
    RECORD_EVENT_SAMPLE, // a sample_record whose weight is a number of events
    RECORD_COVERAGE,
    RECORD_FILE, // see channel/files.h
    RECORD_NOTE,
    RECORD_FAILURE,
    RECORD_CRASH,
    RECORD_BLOCK_STACK, // see channel/blocks.h, for both
    RECORD_PEAK,
    RECORD_GENERATED, // see channel/generated.h
    RECORD_TYPES
};

// The collector handles all writers' records in order of time, so one that is stamped after another was
// committed can depend on it.
struct record {
    uint16_t type;
    uint16_t size; // of all of it; the next starts at a multiple of 8
    uint32_t tid;
    uint64_t time_ns; // CLOCK_MONOTONIC
};

enum { RECORD_MAX_COMMAND_BYTES = 1024 };

// The first record of an image.
struct start_record {
    struct record record;
    uint64_t cpu_ns;              // that the process had used before
    uint64_t first_stack_pointer; // as in /proc/PID/stat, where it changes with each exec
    uint32_t pid, parent_pid;
    uint32_t forked_from; // the image whose modules it has; 0 after an exec
    uint32_t is_foreign;  // its pids may be those of another namespace
    char command[];       // after an exec: each argument, followed by a NUL
};

// The process is about to end, though it may still be sampled.
struct exit_record {
    struct record record;
    uint64_t cpu_ns;
    uint64_t parent_pid;
    uint64_t children_cpu_ns, children_faults; // of those that it has waited for; the faults are minor ones
    uint64_t system_ns, minor_faults, major_faults, preemptions, times_blocked; // its own and theirs
    char io[256]; // the text of /proc/self/io, or none
};

// The process itself, or a child that it has waited for, has ended with a status other than 0.
struct failure_record {
    struct record record;
    uint32_t pid;
    uint32_t status; // as from wait(2)
};

struct thread_end_record {
    struct record record;
    uint64_t cpu_ns;
    uint64_t times_blocked;
    char name[16];
};

struct module_record {
    struct record record;
    struct loaded_module module;
    uint64_t inode, size_bytes, modified_ns; // only where there is no build id
    uint64_t is_program;
    char path[]; // with a NUL
};

struct unload_record {
    struct record record;
    uint64_t start;
};

// Both are 0 unless the process has memory that no hook sees.
struct touch_counts {
    uint32_t faults;     // of the thread, since its last sample
    uint32_t gained_kib; // by the process's peak meanwhile, beyond what its small blocks gained
};

struct sample_record {
    struct record record;
    uint64_t weight_ns;
    uint64_t skipped_ns; // the part of that in which samples were put off, after one that was costly
    uint16_t cpu_number; // the core, plus 1
    uint16_t is_biased;  // the thread may have kept step with the tick
    uint32_t region;
    struct touch_counts touched;
    uint64_t frames[]; // as in struct trace
};

// The ticks of a long system call make one signal. It is always sampled, and takes no part of the time that
// was skipped before it.
static inline bool ends_long_call(uint64_t signal_weight_ns, uint64_t period_ns)
{
    return signal_weight_ns > period_ns + period_ns / 4;
}

// The thread has caused a signal that is about to end its process.
struct crash_record {
    struct record record;
    uint64_t signo;
    uint64_t frames[]; // as in struct trace
};

// Where the thread keeps the id of the region that it is in.
struct region_address_record {
    struct record record;
    uint64_t address;
};

// It follows the record of its module.
struct interpreter_record {
    struct record record;
    uint64_t kind;
    struct interpreter interpreter;
};

enum { CODE_RECORD_MAX_ID = INT32_MAX }; // the rest are the collector's own

// See struct script_code. Ids are unique in the channel, so they hold in the child of a fork too.
struct code_record {
    struct record record;
    uint32_t id, kind;
    uint32_t first_line, flags;
    char texts[]; // the name and the file, each with a NUL, and the detail
};

// The process's place in MPI_COMM_WORLD, once MPI is initialised.
struct rank_record {
    struct record record;
    uint32_t number, size;
};

// One update of a .gcda file comes in these pieces, in order. Each content may take any number of them.
enum coverage_piece { COVERAGE_PATH, COVERAGE_BEFORE, COVERAGE_AFTER, COVERAGE_END };

struct coverage_record {
    struct record record;
    uint64_t piece;
    char bytes[];
};

// Something that a probe could not measure.
struct note_record {
    struct record record;
    char texts[]; // what, why and the remedy, each followed by a NUL
};

enum { TALLY_MAX_NAME_BYTES = 2048 };

// See struct tally_request. Its block is never sealed, and its counters go on changing where they lie.
struct tally_record {
    struct record record;
    uint64_t key;
    uint32_t region;
    uint16_t kind, is_totals_only;
    uint16_t counter_count, frame_count;
    uint64_t words[]; // the counters and the frames; after them, the forms and the name, with no NULs
};
