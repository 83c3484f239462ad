#include "record/attach/target.h"

#include "base/clock.h"
#include "channel/records.h"
#include "core/alloc.h"
#include "record/collect/collector.h"
#include "record/launch/timers.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static bool has_ended(const struct proc_stat *stat)
{
    return (stat->state == 'Z' || stat->state == 'X') && stat->threads <= 1;
}

// The kernel checks "maps" as it does a perf event: see "Ptrace access mode checking" in ptrace(2).
struct error *target_find(uint32_t pid, struct target *target)
{
    pid = (uint32_t)proc_read_status(pid, 0, "Tgid:", pid);
    struct proc_stat stat;
    bool is_seen = proc_read_stat(NULL, pid, 0, &stat);
    if (!is_seen && kill((pid_t)pid, 0) < 0 && errno == ESRCH)
        return error_new("there is no process %u on this host; it has ended, or runs on another", pid);
    if (is_seen && has_ended(&stat))
        return error_new("process %u has ended (it is a zombie)", pid);
    if (pid == (uint32_t)getpid())
        return error_new("process %u is this sonde itself", pid);
    AUTO(buffer_free) struct buffer maps = {0};
    if (is_seen && proc_read_whole(pid, 0, "maps", &maps)) {
        *target = (struct target){pid, .started_ns = stat.started_ns};
        return maps.size || stat.threads > 1 ? NULL : error_new("process %u is a part of the kernel", pid);
    }
    if (kill((pid_t)pid, 0) < 0)
        return error_new("process %u belongs to another user; run sonde as that user", pid);
    return error_new("the system lets nobody look into process %u: it is set-uid, or not dumpable", pid);
}

bool target_lives(const struct target *target)
{
    struct proc_stat stat;
    return proc_read_stat(NULL, target->pid, 0, &stat) && stat.started_ns == target->started_ns &&
           !has_ended(&stat);
}

struct collector *targets_collector(const target_list *targets, const struct attach_options *options,
                                    uint32_t supervisor_pid, const int *sockets)
{
    uint64_t tick_ns = timers_tick_ns();
    struct collector *collector =
        collector_new((struct sampling){options->rate_hz ? NS_PER_S / options->rate_hz : tick_ns, tick_ns},
                      &options->own_directories);
    VEC_EACH (target, targets) {
        char command[RECORD_MAX_COMMAND_BYTES + 1];
        size_t size = proc_read(NULL, target->pid, 0, "cmdline", command, sizeof command);
        AUTO(text_free) char *directory = proc_read_link(target->pid, "cwd");
        struct job_request request = {.pid = target->pid,
                                      .supervisor_pid = supervisor_pid,
                                      .rank = target->rank,
                                      .size = options->rank_count,
                                      .saves_source = !options->omits_source,
                                      .is_attached = true,
                                      .launch_id = options->launch_id ?: clock_ns(CLOCK_REALTIME),
                                      .start_ns = clock_ns(CLOCK_MONOTONIC),
                                      .start_epoch_us = clock_ns(CLOCK_REALTIME) / NS_PER_US,
                                      .launcher = options->launch_id ? "srun" : NULL,
                                      .launch_name = options->launch_id ? "job" : NULL,
                                      .output = options->output,
                                      .directory = directory,
                                      .command = {command, size},
                                      .own_directories = options->own_directories};
        collector_add_job(collector, &request, (struct job_source){0},
                          sockets ? sockets[target - targets->items] : -1);
    }
    return collector;
}
