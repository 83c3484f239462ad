#include "record/system/cgroup.h"

#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "record/system/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The folder of a process's group, and how much of its path is the mount point.
struct group {
    char *folder;
    size_t mount_length;
    bool is_unified;
};

static void group_free(struct group *group)
{
    text_free(&group->folder);
}

// Empty if it cannot be read.
static char *contents_of(const char *folder, const char *name)
{
    AUTO(text_free) char *path = text_format("%s/%s", folder, name);
    struct buffer contents = {0};
    AUTO(error_free) struct error *err = file_read(path, 16 << 20, &contents);
    buffer_truncate(&contents, err ? 0 : contents.size);
    return contents.bytes;
}

void cgroup_view_read(uint32_t pid, struct cgroup_view *view)
{
    AUTO(text_free) char *folder = text_format("/proc/%u", pid);
    *view = (struct cgroup_view){contents_of(folder, "cgroup"), contents_of("/proc/self", "mountinfo")};
}

void cgroup_view_free(struct cgroup_view *view)
{
    text_free(&view->membership);
    text_free(&view->mounts);
}

// Whether a list with commas between its items has this one. The empty list has only "".
static bool lists(const char *list, const char *item)
{
    AUTO(text_free) char *padded_list = text_format(",%s,", list), *padded_item = text_format(",%s,", item);
    return strstr(padded_list, padded_item);
}

// Lines are "ID:CONTROLLERS:PATH". Version 2 has no controllers.
static char *group_path(const char *membership, const char *controller)
{
    AUTO(text_free) char *copy = text_copy(membership);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && lists(controllers, controller))
            return text_copy(line);
    }
    return NULL;
}

// The kernel writes a blank or a backslash in a path as a backslash and three octal digits.
static void unescape(char *path)
{
    char *to = path;
    for (const char *at = path; *at; at++) {
        bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        *to++ = (char)(is_escape ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0') : *at);
        at += is_escape ? 3 : 0;
    }
    *to = 0;
}

// What follows `root` in the path, or null. A group outside our namespace's has a path that begins "/..".
static const char *path_below(const char *root, const char *path)
{
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0)
        return NULL;
    const char *rest = path + length;
    bool leaves = strcmp(rest, "/..") == 0 || starts_with(rest, "/../");
    return (!*rest || *rest == '/') && !leaves ? rest : NULL;
}

// Lines are "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS". In a container, ROOT is the
// container's own group.
static struct group find_group(const struct cgroup_view *view, const char *controller)
{
    AUTO(text_free) char *path = group_path(view->membership, controller);
    struct group group = {.is_unified = !path};
    if (!path)
        path = group_path(view->membership, "");
    AUTO(text_free) char *copy = text_copy(view->mounts);
    for (char *rest = copy, *line; path && !group.folder && (line = strsep(&rest, "\n"));) {
        char root[1024], mount[1024], options[256];
        const char *tail = strstr(line, group.is_unified ? " - cgroup2 " : " - cgroup ");
        if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, mount) != 2 ||
            sscanf(tail, " - %*s %*s %255s", options) != 1 ||
            !(group.is_unified || lists(options, controller)))
            continue;
        unescape(root);
        unescape(mount);
        const char *below = path_below(root, path);
        if (below) {
            group.folder = text_format("%s%s", mount, below);
            group.mount_length = strlen(mount);
        }
    }
    return group;
}

// No limit is "max", -1 or a huge number.
static uint64_t memory_limit_in(const struct group *group)
{
    AUTO(text_free)
    char *text = contents_of(group->folder, group->is_unified ? "memory.max" : "memory.limit_in_bytes");
    uint64_t bytes;
    return proc_numbers(text, &bytes, 1) ? bytes : UINT64_MAX;
}

static uint64_t cpu_limit_in(const struct group *group)
{
    AUTO(text_free)
    char *quota = contents_of(group->folder, group->is_unified ? "cpu.max" : "cpu.cfs_quota_us");
    if (quota[0] < '1' || quota[0] > '9')
        return UINT64_MAX;
    AUTO(text_free) char *period = contents_of(group->folder, "cpu.cfs_period_us");
    AUTO(text_free) char *both = text_format("%s %s", quota, period);
    uint64_t us[2];
    return proc_numbers(both, us, 2) == 2 && us[1] ? MAX(100 * us[0] / us[1], 1) : UINT64_MAX;
}

static uint64_t task_room_in(const struct group *group)
{
    AUTO(text_free) char *most = contents_of(group->folder, "pids.max");
    uint64_t limit, count;
    if (!proc_numbers(most, &limit, 1))
        return UINT64_MAX;
    AUTO(text_free) char *current = contents_of(group->folder, "pids.current");
    return proc_numbers(current, &count, 1) ? limit - MIN(count, limit) : UINT64_MAX;
}

// False if the group is the outermost that we can see.
static bool step_out(struct group *group)
{
    char *slash = strrchr(group->folder + group->mount_length, '/');
    if (slash)
        *slash = 0;
    return slash;
}

static uint64_t lowest_limit(const struct cgroup_view *view, const char *controller,
                             uint64_t (*limit_in)(const struct group *))
{
    AUTO(group_free) struct group group = find_group(view, controller);
    uint64_t lowest = UINT64_MAX;
    for (bool has_group = group.folder; has_group; has_group = step_out(&group)) {
        uint64_t limit = limit_in(&group);
        lowest = MIN(lowest, limit);
    }
    return lowest;
}

// It is asked before every job's start, so it looks only at the usual mount points: mountinfo can be long.
uint64_t cgroup_own_task_room(void)
{
    AUTO(text_free) char *membership = contents_of("/proc/self", "cgroup");
    char mounts[] = "0 0 0:0 / /sys/fs/cgroup/pids rw - cgroup none pids\n"
                    "0 0 0:0 / /sys/fs/cgroup rw - cgroup2 none rw\n";
    return lowest_limit(&(struct cgroup_view){membership, mounts}, "pids", task_room_in);
}

uint64_t cgroup_memory_limit_bytes(const struct cgroup_view *view)
{
    return lowest_limit(view, "memory", memory_limit_in);
}

uint64_t cgroup_cpu_limit_percent(const struct cgroup_view *view)
{
    return lowest_limit(view, "cpu", cpu_limit_in);
}

// In version 2, a group whose parent does not hand on the controller is charged as part of that parent.
static char *memory_file(const struct cgroup_view *view, const char *unified_name, const char *older_name)
{
    AUTO(group_free) struct group group = find_group(view, "memory");
    for (bool has_group = group.folder; has_group; has_group = step_out(&group)) {
        char *path = text_format("%s/%s", group.folder, group.is_unified ? unified_name : older_name);
        if (access(path, R_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

char *cgroup_oom_file(const struct cgroup_view *view)
{
    return memory_file(view, "memory.events", "memory.oom_control");
}

char *cgroup_memory_stat_file(const struct cgroup_view *view)
{
    return memory_file(view, "memory.stat", "memory.stat");
}
