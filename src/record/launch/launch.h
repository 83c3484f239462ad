// Runs a command under the profiler.
//
// The calling process becomes the job's supervisor, and does little else. The collector is a process of its
// own, so that no binary it reads, no disk it waits for and no fault in it can cost the job its signals or
// its status.
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "profile/profile.h"

struct launch_options {
    const char *output;               // or null
    uint32_t rate_hz;                 // 0 for the scheduler's tick
    uint32_t runs;                    // see record/launch/repeat.h; 0 for one
    const char *counters, *sample_on; // or null
    uint32_t sample_period;           // or 0
    const char *gpu_trace;            // "auto", "all" or null
    bool omits_source, omits_gpu_trace, omits_memory_trace;
    bool keeps_interpreter_frames;
    bool omits_file_trace;
    bool keeps_r_source;
    bool counts_calls;
    bool is_quiet; // the profile need not be read back
    struct buffer own_directories;

    // See record/launch/ranks/relaying.h.
    struct buffer spelled; // these options as words of a command line, each followed by a NUL
    const char *relayed;   // or null
    uint64_t relayed_launch_id;
};

// Those that the job itself started: see record/launch/ranks/script.h.
struct script_launches {
    uint32_t count;
    char *folder;            // of the longest
    struct profile *profile; // the same; null if it is not wanted, or cannot be had
};

struct launch_result {
    int wait_status;
    char *folder;            // null if the profile could not be saved
    struct profile *profile; // null if it is not wanted, or cannot be had
    struct error *trouble;   // what went wrong with the profile, though the job ran; or null
    int collector_pid;       // 0 if it is the host's, and no child of ours
    bool speaks;             // false for all the ranks of a launch but one
    bool has_avoided_disk;   // the wanted one, which did not answer as a launch began
    struct script_launches launches;
};

// An error means that the job did not run, and `status` is then what to exit with.
// It returns with every signal blocked.
struct error *launch_run(const struct launch_options *options, char **command, struct launch_result *result,
                         int *status);

// Makes the channel, and puts the agent in the environment, as for a run with no options. On an error such a
// run would go on unsampled.
struct channel_reader;
struct environment;
struct error *launch_prepare_plain(struct channel_reader *channel, struct environment *environment);

// Also waits for the collector to be gone.
void launch_result_free(struct launch_result *result);
