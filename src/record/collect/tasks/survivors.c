#include "record/collect/tasks/survivors.h"

#include "record/collect/launchers.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/tasks/processes.h"

#include <string.h>

// A process keeps two marks of its CPU time, this far apart. So the older is 0.5 to 1 s old.
#define MARK_INTERVAL_NS (500 * NS_PER_MS)

void survivors_watch(struct live_process *process, uint64_t now_ns)
{
    struct cpu_mark *older = &process->recent_cpu[0], *newer = &process->recent_cpu[1];
    if (!newer->time_ns)
        *older = *newer = (struct cpu_mark){process->start_ns, process->cpu_before_ns};
    if (since(newer->time_ns, now_ns) < MARK_INTERVAL_NS)
        return;
    *older = *newer;
    *newer = (struct cpu_mark){now_ns, process->cpu_ns};
}

// Whether it has used over a tenth of a core of late.
static bool is_busy(const struct live_process *process, uint64_t now_ns)
{
    const struct cpu_mark *mark = &process->recent_cpu[0];
    return 10 * since(mark->cpu_ns, process->cpu_ns) > since(mark->time_ns, now_ns);
}

// These end just after the job, and may still be starting up if that was short: the daemon of an Open MPI
// singleton, and the process that cleans up after Python's multiprocessing or joblib.
static bool follows_job(const struct live_process *process)
{
    static const char tracker[] = ".resource_tracker import main";
    const struct buffer *command = &process->command;
    return command->size && (is_launcher_daemon(&command->bytes) ||
                             memmem(command->bytes, command->size, tracker, sizeof tracker - 1));
}

// A signal to the job's whole group can end the command a moment before the rest. A main thread may also have
// left the others to work on.
static bool lives_on(const struct live_process *process)
{
    if (process->is_foreign || process->is_exiting || process->has_vanished)
        return false;
    struct proc_stat stat;
    if (!proc_read_stat(NULL, process->pid, 0, &stat))
        return proc_hides(process->pid, process->pid);
    return !stat.is_dying || (stat.state == 'Z' && stat.threads > 1);
}

uint32_t survivors_end(struct job *job, uint64_t end_ns)
{
    uint32_t count = 0;
    bool any_busy = false;
    VEC_EACH (entry, &job->processes) {
        struct live_process *process = *entry;
        if (process->end_ns)
            continue;
        bool survives = lives_on(process);
        count += survives;
        any_busy |= survives && is_busy(process, end_ns) && !follows_job(process);
        process_end(process, process->is_foreign ? process->heard_ns : end_ns);
    }
    if (any_busy && !job->is_attached)
        recording_note(&job->recording, "Work after the command's end", "it left busy processes behind",
                       "make the command wait for them", 0);
    return job->is_attached ? 0 : count;
}
