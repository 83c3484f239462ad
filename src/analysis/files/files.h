// The job's use of files, pipes and sockets, with a row for each file or pattern.
#pragma once

#include "analysis/files/storage.h"
#include "analysis/query/spec.h"
#include "analysis/site.h"
#include "channel/files.h"

// Those up to FILE_SYSTEMS are on a file system, so their time is a cost. The others' may be mere waiting.
enum file_kind {
    FILE_USERS,
    FILE_PACKAGES,
    FILE_SYSTEMS,
    FILE_SPECIAL,
    FILE_PIPE,
    FILE_SOCKET,
    FILE_TERMINAL,
    FILE_OTHER,
};

struct file_row {
    uint64_t key;
    const char *path;
    const char *name; // from the job's working directory, if it is below that
    const char *kind, *mount, *file_system, *storage;
    double files;
    double read_bytes, written_bytes, mapped_bytes;
    double reads, writes, opens, lookups, changes, syncs, failed;
    double time_s, read_s, write_s, metadata_s, sync_s;
    double read_size_bytes, write_size_bytes;
    double sizes[FILE_SIZE_CLASSES];
    double ranks, slowest_rank, slowest_s;
    const char *sharing;
    struct place place;

    double cost_s;        // the time, unless it may be mere waiting
    double largest_bytes; // of the files that were seen to be read; 0 if none was
    double site_votes;
    struct site site;
    enum file_kind kind_id;
};

extern const struct table_spec files_table;

// How much of the wall time so much of the threads' time in calls stands for.
double files_wall_s(const struct analysis *analysis, double time_s);

// Whether they took enough of the run for an overview to show them.
bool files_matter(const struct analysis *analysis, const struct sheet *files);
