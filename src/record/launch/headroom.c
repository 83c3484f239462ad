#include "record/launch/headroom.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "record/system/cgroup.h"
#include "record/system/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// Sonde takes up to a quarter of these.
enum { LEAST_ROOM = 32 };

// The fourth field of /proc/loadavg is "RUNNING/ALL", in threads: see proc(5).
static uint64_t tasks_of_all_users(void)
{
    char text[128];
    proc_read(NULL, 0, 0, "loadavg", text, sizeof text);
    const char *slash = strchr(text, '/');
    return slash ? strtoull(slash + 1, NULL, 10) : 0;
}

// /proc/PID/task has two links, and one for each thread: see proc_task_getattr in Linux's fs/proc/base.c.
static uint64_t tasks_of(uid_t user)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        return 0;
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        AUTO(text_free) char *path = text_format("%s/task", entry->d_name);
        struct stat status;
        if (isdigit((unsigned char)*path) && fstatat(dirfd(listing), path, &status, 0) == 0 &&
            status.st_uid == user)
            count += since(2, status.st_nlink);
    }
    closedir(listing);
    return count;
}

// Exact only below LEAST_ROOM. The limit does not hold for root: see getrlimit(2).
static uint64_t room_under_user_limit(void)
{
    struct rlimit limit;
    uid_t user = getuid();
    if (!user || getrlimit(RLIMIT_NPROC, &limit) < 0 ||
        since(tasks_of_all_users(), limit.rlim_cur) >= LEAST_ROOM)
        return UINT64_MAX;
    return since(tasks_of(user), limit.rlim_cur);
}

struct error *headroom_check(void)
{
    uint64_t for_user = room_under_user_limit(), in_group = cgroup_own_task_room();
    if (MIN(for_user, in_group) >= LEAST_ROOM)
        return NULL;
    return error_new("%s leaves room for %ju more processes and threads, and the job may need them all. "
                     "Sonde needs room for %d",
                     for_user <= in_group ? "`ulimit -u`" : "the cgroup's pids.max",
                     (uintmax_t)MIN(for_user, in_group), LEAST_ROOM);
}
