#include "record/system/host.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "record/system/arm_models.h"
#include "record/system/cgroup.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

// The text after the colon, on the line of /proc/cpuinfo that starts with `label`.
static char *cpu_property(const char *cpuinfo, const char *label)
{
    const char *line = strstr(cpuinfo, label), *colon = line ? strstr(line, ": ") : NULL;
    return colon ? text_format("%.*s", (int)strcspn(colon + 2, "\n"), colon + 2) : text_copy("");
}

static char *cpu_model(const char *cpuinfo)
{
    AUTO(text_free) char *implementer = cpu_property(cpuinfo, "\nCPU implementer");
    AUTO(text_free) char *part = cpu_property(cpuinfo, "\nCPU part");
    return *part ? arm_model_name(strtoul(implementer, NULL, 0), strtoul(part, NULL, 0))
                 : cpu_property(cpuinfo, "\nmodel name");
}

static void describe_cpu(struct profile *profile, struct rank *rank)
{
    static const char *const vector_prefixes[] = {"sse", "avx", "fma", "amx", "asimd", "sve"};
    char cpuinfo[4096]; // the first core's entry
    proc_read(NULL, 0, 0, "cpuinfo", cpuinfo, sizeof cpuinfo);
    AUTO(text_free) char *model = cpu_model(cpuinfo);
    AUTO(text_free)
    char *flags = cpu_property(cpuinfo, strstr(cpuinfo, "\nFeatures") ? "\nFeatures" : "\nflags");
    AUTO(buffer_free) struct buffer features = {0};
    for (char *rest = flags, *flag; (flag = strsep(&rest, " "));)
        for (size_t i = 0; i < COUNT_OF(vector_prefixes); i++)
            if (starts_with(flag, vector_prefixes[i]))
                buffer_format(&features, features.size ? " %s" : "%s", flag);
    rank->cpu_model = profile_intern(profile, model);
    rank->cpu_features = profile_intern(profile, features.bytes);
}

// The cores that any of these threads may use.
static uint32_t affinity_of(struct profile *profile, const id_list *tids, uint32_t *count)
{
    cpu_set_t cores[MOST_CORES / CPU_SETSIZE] = {0}, more[COUNT_OF(cores)];
    VEC_EACH (tid, tids)
        if (sched_getaffinity((pid_t)*tid, sizeof more, more) == 0)
            CPU_OR_S(sizeof cores, cores, cores, more);
    if (!CPU_COUNT_S(sizeof cores, cores))
        return 0;
    *count = (uint32_t)CPU_COUNT_S(sizeof cores, cores);
    AUTO(buffer_free) struct buffer list = {0};
    for (size_t first = 0, left = *count; left; first++) {
        if (!CPU_ISSET_S(first, sizeof cores, cores))
            continue;
        size_t last = first;
        while (CPU_ISSET_S(last + 1, sizeof cores, cores))
            last++;
        buffer_format(&list, list.size ? ",%zu" : "%zu", first);
        if (last > first)
            buffer_format(&list, "-%zu", last);
        left -= last + 1 - first;
        first = last;
    }
    return profile_intern(profile, list.bytes);
}

uint32_t host_affinity(struct profile *profile, uint32_t tid, uint32_t *count)
{
    return affinity_of(profile, &(id_list){&tid, 1}, count);
}

static uint64_t oom_kills(const char *path)
{
    AUTO(buffer_free) struct buffer text = {0};
    AUTO(error_free) struct error *err = file_read(path, 1 << 20, &text);
    return err ? 0 : proc_labelled(text.bytes, "oom_kill ", 0);
}

bool oom_watch_saw_kill(const struct oom_watch *oom)
{
    return oom_kills(oom->path) > oom->kills_before;
}

// The kernel cuts a mask down to the thread's cpuset (sched_setaffinity(2)).
static uint32_t count_unbound_cores(void)
{
    cpu_set_t before[MOST_CORES / CPU_SETSIZE], all[MOST_CORES / CPU_SETSIZE];
    memset(all, 0xff, sizeof all);
    if (sched_getaffinity(0, sizeof before, before) < 0 || sched_setaffinity(0, sizeof all, all) < 0)
        return 0;
    int count = sched_getaffinity(0, sizeof all, all) == 0 ? CPU_COUNT_S(sizeof all, all) : 0;
    sched_setaffinity(0, sizeof before, before);
    return (uint32_t)count;
}

void host_describe(struct profile *profile, uint32_t pid, struct rank *rank, struct oom_watch *oom)
{
    struct utsname names;
    if (uname(&names) == 0)
        rank->host = profile_intern(profile, names.nodename);
    struct sysinfo totals;
    if (sysinfo(&totals) == 0)
        rank->machine_memory_kib = (uint64_t)totals.totalram * totals.mem_unit / 1024;
    rank->page_bytes = (uint64_t)getpagesize();
    describe_cpu(profile, rank);
    uint32_t cores = 0;
    // In a process that runs already, OpenMP may have bound each thread to a core.
    AUTO(vec_free) id_list tids = {0};
    VEC_PUSH(&tids, pid);
    proc_list_threads(pid, &tids);
    rank->cpu_list = affinity_of(profile, &tids, &cores);
    rank->cpu_limit_percent = 100 * cores;

    AUTO(cgroup_view_free) struct cgroup_view groups;
    cgroup_view_read(pid, &groups);
    uint64_t memory_kib = cgroup_memory_limit_bytes(&groups) / 1024,
             percent = cgroup_cpu_limit_percent(&groups);
    rank->memory_limit_kib = MIN(rank->machine_memory_kib, memory_kib);
    rank->cpu_limit_percent = (uint32_t)MIN(rank->cpu_limit_percent, percent);
    rank->unbound_cores = rank->launcher ? MIN(count_unbound_cores(), percent / 100) : 0;

    oom->path = cgroup_oom_file(&groups);
    if (!oom->path)
        oom->path = text_copy("/proc/vmstat");
    oom->kills_before = oom_kills(oom->path);
}

uint64_t host_used_memory_kib(struct proc_file *meminfo)
{
    char text[128]; // the first three lines
    proc_read(meminfo, 0, 0, "meminfo", text, sizeof text);
    return since(proc_labelled(text, "MemAvailable:", UINT64_MAX), proc_labelled(text, "MemTotal:", 0));
}

uint64_t host_shared_memory_kib(void)
{
    struct sysinfo totals;
    return sysinfo(&totals) == 0 ? (uint64_t)totals.sharedram * totals.mem_unit / 1024 : 0;
}
