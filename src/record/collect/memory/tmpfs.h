// The files that a job keeps in memory: in /dev/shm, another tmpfs or a memfd. A cgroup charges them, and
// cannot drop them as it does the page cache, but they are in no process's resident size unless it maps them.
#pragma once

#include "core/budget.h"
#include "record/collect/memory/snapshot.h"

struct job;

struct tmpfs_file {
    uint64_t device, inode;
    char *path;   // as the kernel gives it
    char *handle; // by which it is found again: that path, or a process's descriptor
    uint64_t bytes;
};

struct mount {
    char *folder; // with a slash at its end
    bool is_tmpfs;
};

// All zeros has none.
struct tmpfs_files {
    VEC(struct mount) mounts; // empty until they are needed
    char *cgroup_file;
    struct table files;    // of struct tmpfs_file
    uint64_t searched_kib; // the machine's shared memory at the last search, plus 1
    uint32_t owed_searches;
    struct budget searches;
    uint64_t file_bytes, unmapped_bytes;
};

void tmpfs_free(struct tmpfs_files *files);

// Whether a path that the kernel gave is that of a file in memory. It touches no disk.
bool tmpfs_holds(struct tmpfs_files *files, const char *path);

// Brings `unmapped_bytes` up to date.
void tmpfs_poll(struct tmpfs_files *files, struct job *job, uint64_t now_ns);

void tmpfs_add_lines(const struct tmpfs_files *files, struct profile *profile, struct snapshot *snapshot);
