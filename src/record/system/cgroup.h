// The limits that control groups, version 1 or 2, put on a process.
#pragma once

#include <stdint.h>

// `membership` and `mounts` are the text of the process's /proc/PID/cgroup and of our /proc/self/mountinfo.
struct cgroup_view {
    char *membership, *mounts;
};

void cgroup_view_read(uint32_t pid, struct cgroup_view *view);
void cgroup_view_free(struct cgroup_view *view);

// How many more processes and threads the caller's groups allow it; UINT64_MAX if there is no limit.
uint64_t cgroup_own_task_room(void);

// The lowest limit of its group and those around it; UINT64_MAX if there is none.
uint64_t cgroup_memory_limit_bytes(const struct cgroup_view *view);
uint64_t cgroup_cpu_limit_percent(const struct cgroup_view *view);

// The file that counts the group's out-of-memory kills, on a line that starts "oom_kill "; or null.
char *cgroup_oom_file(const struct cgroup_view *view);

// The file that says what the group's memory is made of; or null.
char *cgroup_memory_stat_file(const struct cgroup_view *view);
