// What a profile holds: tables of rows whose members are all integers, with no padding.
//
// A *definition* is stored once and has an id, which other rows refer to; id 0 is "none", and its row is
// all zeros. A *fact* is appended as the job runs. A member named for a kind of row holds such an id, and
// so does one marked `string`. Times are microseconds since the rank started.
//
// Saved profiles depend on the kinds' numbers, the members' order and the enums' values: add at the end.
#pragma once

#include "profile/gpu_rows.h"
#include "profile/memory_rows.h"

#include <stdint.h>

enum row_kind {
    ROW_NONE,
    ROW_STRING,
    ROW_RANK,
    ROW_PROCESS,
    ROW_THREAD,
    ROW_MODULE,
    ROW_FILE,
    ROW_FUNCTION,
    ROW_FRAME,
    ROW_STACK,
    ROW_REGION,
    ROW_SAMPLE,
    ROW_READING,
    ROW_THREAD_USE,
    ROW_PROCESS_USE,
    ROW_POSITION,
    ROW_SOURCE,
    ROW_ADDRESS,
    ROW_CODE,
    ROW_NOTE,
    ROW_END,
    ROW_TALLY,
    ROW_COUNT,
    ROW_GPU,
    ROW_GPU_READING,
    ROW_GPU_BUSY,
    ROW_GPU_SPAN,
    ROW_GPU_IDLE,
    ROW_RENUMBERING,
    ROW_LINE_COUNT,
    ROW_MERGING,
    ROW_CORE,
    ROW_ALLOCATION,
    ROW_BINDING,
    ROW_COUNT_SPAN,
    ROW_FAILURE,
    ROW_CRASH,
    ROW_HOLDING,
    ROW_REFUSAL,
    ROW_FILE_SYSTEM,
    ROW_KINDS
};

// Definitions

enum rank_flag {
    RANK_SPANS_COUNTS = 1, // a count is of the slice that it ends, unless a count_span says otherwise
    RANK_HAS_ERRORS = 2,   // sample.variance_ms2 and thread_use.biased_us are filled in
    RANK_TRACES_FILES = 1 << 8,
    RANK_HAS_PROGRAMS = 4, // it has failures, and its processes' bytes
};

// One launch of the command. A plain run is rank 0 with size 0.
struct rank {
    uint64_t start_epoch_us;
    uint64_t launch_id;          // the same for all the ranks of one run
    uint64_t memory_limit_kib;   // the machine's RAM, or the cgroup's limit if that is lower
    uint64_t machine_memory_kib; // the machine's RAM
    uint32_t number, size;       // as the launcher gave them; size is 0 if unknown
    uint32_t command;            // string: each argument, followed by a NUL
    uint32_t directory, host;    // strings
    uint32_t cpu_model;          // string
    uint32_t cpu_features;       // string: the vector extensions, with spaces between, as in /proc/cpuinfo
    uint32_t cpu_list;           // string: the affinity mask, as in "0-3,8"
    uint32_t cpu_limit_percent;  // 100 for each core that affinity and the cgroup allow
    uint32_t period_us;          // of CPU time between two samples of a busy thread
    uint32_t own_directories;    // string: each `--own` of the run, followed by a NUL
    uint32_t version;            // string: of the sonde that recorded it
    uint32_t collector_pid;
    uint32_t collector_identity; // string: see profile/folder/liveness.h
    uint64_t launcher;           // string, such as "mpirun"; 0 for a plain run
    uint64_t flags;
    uint64_t page_bytes;    // the kernel's; 0 if unknown
    uint64_t unbound_cores; // that a launcher's rank could use if it were not bound; 0 if unknown
};

// One program image: after an exec, the same pid has a new row.
struct process {
    uint64_t start_us;
    uint32_t rank;
    uint32_t pid, parent_pid;
    uint32_t command; // string, as in a rank
};

struct thread {
    uint64_t start_us;
    uint32_t process;
    uint32_t tid;
};

enum module_flag {
    MODULE_NO_LINES = 1,   // it has no debug information
    MODULE_STRIPPED = 2,   // it has names for exported functions only
    MODULE_UNREADABLE = 4, // deleted or rebuilt before it could be read, so its code has no names
    MODULE_PROGRAM = 8,    // an executable, not a library
};

struct module {
    uint32_t path;     // string
    uint32_t build_id; // string, in hex
    uint32_t flags;
};

enum file_flag {
    FILE_MISSING = 1, // the source was not there during the run
    FILE_NEWER = 2,   // the source is newer than its binary, so its lines may have moved
};

struct file {
    uint32_t path; // string
    uint32_t flags;
};

enum language {
    LANGUAGE_UNKNOWN,
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_FORTRAN,
    LANGUAGE_PYTHON,
    LANGUAGE_R,
    LANGUAGE_GPU,
    LANGUAGE_OTHER,
    LANGUAGE_JULIA,
};

enum function_flag {
    FUNCTION_UNNAMED = 1,     // no symbol covers it, and its name is made of its module and address
    FUNCTION_MARKER = 2,      // no code but a remark in brackets, such as "[stack walk failed]"
    FUNCTION_BROKEN = 4,      // the marker at the root of a stack that does not reach its thread's start
    FUNCTION_IMPORT = 1 << 8, // a script's: what runs below it is the loading of a package
    FUNCTION_PRIMITIVE =
        1 << 9,             // a script's, but compiled into its interpreter, and at work on a whole vector
    FUNCTION_MPI = 1 << 12, // an MPI call, which stands for all that runs below it
    FUNCTION_SPINNING =
        1 << 13, // the marker at the tip of a stack that waits in a loop, as "[waiting in OpenMP]"
};

// The inlined and the separate copies of a function are one row. Overloads differ in `line`.
struct function {
    uint32_t name; // string, readable, without parameters
    uint32_t module;
    uint32_t file, line; // where it is defined; 0 if unknown
    uint32_t language;
    uint32_t flags;
};

enum frame_flag {
    FRAME_INLINED = 1, // into the frame above it
};

// A line of a function.
struct frame {
    uint32_t function;
    uint32_t file, line; // 0 if unknown
    uint32_t flags;
};

// A node of the call tree: `frame`, called from the stack `parent`, which always has a lower id.
struct stack {
    uint32_t parent;
    uint32_t frame;
};

// A named section of the program, with the regions around it.
struct region {
    uint32_t parent;
    uint32_t name; // string
};

// Each says what a tally's name, key and counters mean.
enum tally_kind {
    TALLY_NONE,
    TALLY_GPU_WORK, // see channel/gpu.h, for both
    TALLY_GPU_CALL,
    TALLY_REGION, // see channel/regions.h, for these five
    TALLY_MISTAKE,
    TALLY_EVENTS,
    TALLY_UNCOUNTED,
    TALLY_RUN_EVENTS,
    TALLY_CALLS,    // its stack is a caller's line and the function called; its one counter, the calls
    TALLY_MPI_SITE, // see channel/mpi_counters.h, for MPI's
    TALLY_MPI_SIZES,
    TALLY_MPI_PEER,
    TALLY_MPI_PAUSE,
    TALLY_NCCL_CALL, // see channel/gpu.h
    TALLY_MPI_DURATIONS,
    TALLY_FILE, // see channel/files.h, for both
    TALLY_FILE_SITE,
};

// A set of counters that one thread of the job keeps for something, such as the calls at one call site.
struct tally {
    uint64_t key;
    uint32_t thread;
    uint32_t kind;
    uint32_t name; // string
    uint32_t stack;
    uint32_t region;
    uint32_t forms; // string: a letter for each counter, as in channel/probe.h
};

// Facts

enum thread_state {
    STATE_RUNNING,
    STATE_SLEEP,
    STATE_LOCK, // a mutex, condition, barrier, join or file lock
    STATE_PIPE,
    STATE_DISK, // a file, or a page of one
    STATE_NETWORK,
    STATE_CHILD,
    STATE_POLL, // on several descriptors at once
    STATE_TERMINAL,
    STATE_SIGNAL,
    STATE_STOPPED,
    STATE_GIL,   // for Python's global interpreter lock
    STATE_OTHER, // blocked on something else, or between two looks
    STATE_COUNT
};

// What one thread did at one stack during the time slice that ended at `time_us`.
struct sample {
    uint64_t time_us;
    uint32_t thread;
    uint32_t stack; // 0 for a wait whose place was not seen
    uint32_t region;
    uint32_t event; // string: 0 for time, or else the counter that drove the sampling
    uint32_t state;
    uint32_t cpu_number;   // the core, plus 1; 0 if unknown
    uint64_t object;       // string: the file, pipe or peer that it waits for; or 0
    uint64_t count;        // samples taken; 0 for a wait
    uint64_t weight;       // microseconds on a core or blocked, or events
    uint64_t variance_ms2; // of a wait's weight, or what skipped samples add: see estimates.h
};

// The whole process tree during one time slice. The counters are for that slice alone.
struct reading {
    uint64_t time_us, span_us; // its end and its length
    uint64_t user_us, system_us;
    uint64_t memory_min_kib, memory_mean_kib, memory_max_kib; // shared pages count once; 0 if not seen
    uint64_t machine_used_kib;
    uint64_t read_bytes, written_bytes;           // through system calls, pipes and cached files included
    uint64_t disk_read_bytes, disk_written_bytes; // from and to storage
    uint64_t minor_faults, major_faults;
    uint64_t switches;
    uint32_t threads; // the most that were alive at once
    uint32_t rank;
    uint64_t io_calls; // that read or wrote
    uint64_t mpi_us;   // of all the threads; only folding fills it in, from the counts
};

enum thread_ending {
    THREAD_LIVES,
    THREAD_ENDED,
    THREAD_CUT_OFF, // it went without the word that it owed, as when its process is killed
};

// The kernel's account of a thread since its previous row. With its waits, these add up to its life.
struct thread_use {
    uint64_t time_us;
    uint64_t running_us, starved_us; // on a core, and ready to run with no core
    uint64_t biased_us;              // the weight of the samples that may have kept step with the tick
    uint32_t thread;
    uint32_t name;  // string; 0 if it is as before, or was not seen
    uint32_t ended; // enum thread_ending, at `time_us`; a thread with no end lives as long as its rank
    uint32_t is_main;
};

enum unsampled_reason {
    SAMPLED,
    UNSAMPLED_STATIC,      // no dynamic loader
    UNSAMPLED_ENVIRONMENT, // started without sonde's variables
    UNSAMPLED_NESTED,      // profiled by another sonde
    UNSAMPLED_PRIVILEGED,  // set-uid, or another user's
    UNSAMPLED_OTHER,
    UNSAMPLED_MUSL,     // the agent needs glibc
    UNSAMPLED_ATTACHED, // sonde attached to it, and got no sample
};

// A process so far. Its last row holds.
struct process_use {
    uint64_t time_us;
    uint64_t cpu_us;   // its own, in this image
    uint64_t peak_kib; // 0 if not seen
    uint32_t process;
    uint32_t unsampled; // enum unsampled_reason
    uint32_t ended;
    uint32_t threads; // that it has had
    // As in a reading, but by its pid so far: with its earlier images, and the children that it has waited
    // for.
    uint64_t read_bytes, written_bytes;
    uint64_t has_exited; // it told of its own exit, so its counts are whole
};

// By `time_us`, the rank's latest process with this pid had ended badly. It may be told twice.
struct failure {
    uint64_t time_us;
    uint64_t rank;
    uint32_t pid;
    uint32_t status; // as from wait(2)
};

// Where a thread was last seen. Its last row holds.
struct position {
    uint64_t time_us; // since when it is known to have been there
    uint32_t thread;
    uint32_t stack;
    uint32_t region;
    uint32_t state;
    uint64_t object; // as in a sample
};

// Where a thread caused the signal that ended its process.
struct crash {
    uint64_t time_us, signo;
    uint32_t thread;
    uint32_t stack;
};

// Consecutive lines of a source file. Rows of one file may overlap.
struct source {
    uint32_t file;
    uint32_t first_line;
    uint32_t text; // string: each line, followed by a newline
};

// More CPU time at one instruction. The address is the one in the module's file.
struct address {
    uint64_t address;
    uint64_t weight_us;
    uint32_t rank;
    uint32_t stack;      // from the function that holds the instruction down through what it inlines there
    uint64_t span_bytes; // in a row with no weight: how much code from here has this stack
};

// The machine code of a hot function.
struct code {
    uint64_t address;
    uint32_t function;
    uint32_t bytes;    // string
    uint32_t compiler; // string: its name, version and flags, where the debug information has them
    uint32_t machine;  // as in an ELF header
};

// The `what` of those notes that readers act on. Saved profiles hold these words, so they cannot change.
#define NOTE_RANKS_ALONE "Each rank ran alone"
#define NOTE_BIASED_SAMPLES "A bound on the shares' error"

// Something that could not be measured, in words for the user.
struct note {
    uint64_t lost_samples; // to add to the total
    uint32_t rank;
    uint32_t what, why; // strings
    uint32_t remedy;    // string, or 0
};

// One counter of a tally: how much a sum has grown since its previous row, or where a level stands.
struct count {
    uint64_t time_us;
    uint64_t value;
    uint32_t tally;
    uint32_t counter;
};

// What a tally's counts say at `time_us` came about since `since_us`, which is not when a slice began.
struct count_span {
    uint64_t time_us, since_us;
    uint64_t tally;
};

// What MPI says of a rank, where the launcher said otherwise. Reading it changes the rank's row.
struct renumbering {
    uint32_t rank;
    uint32_t number, size;
};

// How often a line ran in a rank, by the compiler's own counters. Rows of one line add up.
struct line_count {
    uint64_t count;
    uint64_t rank;
    uint32_t file, line;
};

// The last row of a file that holds many ranks, folded.
struct merging {
    uint32_t files; // of ranks, that it was made from
    uint32_t running_ranks;
    uint32_t problems; // string: each sentence, followed by a NUL
};

// A logical core that a rank ran on, and the first of those on the same physical core. Both are plus 1.
struct core {
    uint32_t rank;
    uint32_t cpu_number, first_sibling;
};

// What Slurm gave the job on a rank's host. Each is 0 if Slurm does not say.
struct allocation {
    uint64_t memory_mib, time_limit_s;
    uint32_t rank;
    uint32_t cpus, cpus_per_task;
    uint32_t has_gpus;
    uint32_t job, task;     // in an array, the array's id and the task's index plus 1
    uint64_t start_epoch_s; // of the job, from which its time limit counts
    uint64_t array_size;
    uint64_t job_cpus; // in a step, whose own are `cpus`: the job's, if each of its nodes has as many
};

// The cores that a busy thread may use, where those are not its rank's. Its last row holds.
struct binding {
    uint32_t thread;
    uint32_t cpu_list; // string, as in a rank
    uint32_t cores;
};

// A file system that holds some of a rank's files.
struct file_system {
    uint32_t rank;
    uint32_t id;         // the rank's own, from 1
    uint32_t path, type; // strings
};

enum ending {
    ENDING_EXIT,          // `code` is the exit status
    ENDING_SIGNAL,        // `code` is the signal
    ENDING_OUT_OF_MEMORY, // `code` is the signal
    ENDING_UNWITNESSED,   // the job is gone, but so is the parent that would have known how
    ENDING_DETACHED,      // sonde had attached to it, and it ran on
};

// The last row of a rank. A rank without one is still running, or died together with its collector.
struct end {
    uint64_t wall_us, user_us, system_us;
    uint64_t peak_kib; // of the largest single process, from the kernel: no poll need have seen it
    uint64_t read_bytes, written_bytes, disk_read_bytes, disk_written_bytes;
    uint64_t minor_faults, major_faults;
    uint64_t voluntary_switches, involuntary_switches;
    uint32_t rank;
    uint32_t ending, code;
    uint32_t left_running; // processes that outlived the command
    uint64_t io_calls;
};
