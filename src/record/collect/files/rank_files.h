// A rank's use of files, added up over its processes. Names are folded again here, so that many short
// processes, each with a file of its own, take no more room than one process would.
#pragma once

#include "channel/files.h"
#include "channel/path_tree.h"
#include "profile/rows.h"

struct job;
struct rank_files;

// A tally of the rank's. It stays in place as long as the job.
struct file_sum {
    uint64_t counters[FILE_COUNTERS]; // times are in ticks; add to them as you like
    uint64_t written[FILE_COUNTERS];
    const struct path_node *node;
    uint64_t device; // that its mount was last found for, plus 1
    uint32_t mount;
    struct tally row; // but for its thread
};

// `name` is a path, a pattern or a FILE_NAME.
struct file_sum *rank_files_find(struct job *job, const char *name);

// For one of its call sites. Null if there are too many.
struct file_sum *rank_files_find_site(struct job *job, const struct file_sum *file, uint32_t stack);

// A file that exists, with the hash of its own path.
void rank_files_count_path(struct job *job, struct file_sum *file, uint64_t path_hash);

struct written_bytes {
    uint64_t to_memory; // to files in a tmpfs or a memfd
    uint64_t elsewhere; // as far as /proc/PID/io counts them too
};

// As of the last files_gather.
struct written_bytes rank_files_written_bytes(struct job *job);

// Call it at the end of each slice, after the processes' tallies.
void rank_files_write(struct job *job, uint64_t now_ns, bool is_last);

void rank_files_free(struct rank_files **files);

// The id of the string, without what looks like a secret.
struct profile;
uint32_t path_intern_masked(struct profile *profile, const char *path);
