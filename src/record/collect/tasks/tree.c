#include "record/collect/tasks/tree.h"

#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/outside/outside.h"
#include "record/collect/tasks/footprint.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/schedule.h"
#include "record/collect/tasks/survivors.h"
#include "record/collect/tasks/threads.h"
#include "record/collect/tasks/unsampled.h"

#include <string.h>
#include <unistd.h>

// A process that said that it was exiting, in a namespace where we cannot see it go.
#define FOREIGN_EXIT_NS NS_PER_S

static void read_command(struct live_process *process)
{
    char text[RECORD_MAX_COMMAND_BYTES + 1];
    size_t size = proc_read(NULL, process->pid, 0, "cmdline", text, sizeof text);
    if (size)
        process_set_command(process, text, size);
}

static void read_usage(struct live_process *process)
{
    char text[256];
    if (proc_read(&process->io_file, process->pid, 0, "io", text, sizeof text))
        consumption_parse_io(text, &process->usage);
    process->usage.of[USED_CPU_US] = process->cpu_ns / NS_PER_US + process->stat.children_cpu_us;
    process->usage.of[USED_SYSTEM_US] = process->stat.system_us;
    process->usage.of[USED_MINOR_FAULTS] = process->stat.minor_faults;
    process->usage.of[USED_MAJOR_FAULTS] = process->stat.major_faults;
}

// Threads that the C library or a runtime starts behind the agent's back, and all those of a process with
// none.
static void find_threads(struct live_process *process)
{
    AUTO(vec_free) id_list tids = {0};
    proc_list_threads(process->pid, &tids);
    VEC_EACH (tid, &tids)
        if (!thread_find(process, *tid))
            thread_add(process, *tid, process->job->resources.polled_ns);
}

static bool look_at_threads(struct live_process *process, uint64_t now_ns)
{
    if (process->stat.threads > process->live_threads)
        find_threads(process);
    bool any_vanished = false;
    VEC_EACH (entry, &process->threads) {
        struct live_thread *thread = *entry;
        if (thread->end_ns)
            continue;
        if (thread->tid == process->pid && process->stat.state == 'Z')
            thread->has_vanished = true;
        else
            schedule_look(thread, now_ns);
        any_vanished |= thread->has_vanished;
    }
    return any_vanished;
}

// The clock of another process's CPU time, as clock_getcpuclockid makes it but without its system call.
static clockid_t cpu_clock_of(uint32_t pid)
{
    return (clockid_t)(~pid << 3 | 2);
}

// Its agent still reports, and will tell of its end unless it is killed.
static bool follow_hidden(struct live_process *process)
{
    struct job *job = process->job;
    if (!process->image || process->is_exiting || !proc_hides(process->pid, process->pid))
        return false;
    process->cpu_ns = MAX(process->cpu_ns, clock_ns(cpu_clock_of(process->pid)));
    if (!job->has_hidden_process)
        recording_note(&job->recording, "Waits and memory of some processes",
                       "they are not dumpable, so /proc, which is mounted with hidepid, hides them", NULL, 0);
    return job->has_hidden_process = true;
}

// A pid names another process if it has been given out again, or if a record was wrong about it.
static bool is_same_process(const struct live_process *process, const struct proc_stat *stat)
{
    if (process->stat.started_ns)
        return stat->started_ns == process->stat.started_ns;
    if (!process->image || process->pid == process->job->pid ||
        stat->first_stack_pointer == process->first_stack_pointer)
        return true;
    // It has replaced its program since it spoke, or is not dumpable. The kernel rounds its start down.
    uint64_t slack_ns = 2 * PROC_TICK_US * NS_PER_US, now_ns = clock_ns(CLOCK_MONOTONIC);
    uint64_t start_ns = since(since(stat->started_ns, clock_ns(CLOCK_BOOTTIME)), now_ns);
    return start_ns + slack_ns >= process->job->start_ns && start_ns <= process->heard_ns;
}

// A first stack pointer that is not the agent's is the sign of an exec. But Valgrind runs the program on a
// stack of its own making, and the kernel knows only Valgrind's.
static bool is_in_valgrind(struct live_process *process)
{
    AUTO(buffer_free) struct buffer maps = {0};
    if (process->image && !process->host_stack_pointer && proc_read_whole(process->pid, 0, "maps", &maps) &&
        strstr(maps.bytes, "/vgpreload_core-"))
        process->host_stack_pointer = process->stat.first_stack_pointer;
    return process->host_stack_pointer == process->stat.first_stack_pointer;
}

static bool poll_process(struct live_process *process, uint64_t now_ns)
{
    struct proc_stat stat;
    if (!proc_read_stat(&process->stat_file, process->pid, 0, &stat))
        return process->has_vanished = !follow_hidden(process);
    if (!is_same_process(process, &stat))
        return process->has_vanished = true;
    process->stat = stat;
    uint64_t stack_pointer = process->stat.first_stack_pointer;
    if (!process->first_stack_pointer)
        process->first_stack_pointer = stack_pointer;
    if (stack_pointer && stack_pointer != process->first_stack_pointer && !is_in_valgrind(process))
        return process->has_execed = true;

    uint64_t cpu_ns = clock_ns(cpu_clock_of(process->pid));
    process->cpu_ns = MAX(process->cpu_ns, cpu_ns);
    read_usage(process);
    if (process->stat.state == 'Z' && process->stat.threads <= 1)
        return process->has_vanished = true;
    footprint_read_process(process);
    if (!process->image)
        unsampled_diagnose(process);
    outside_prepare(process);
    bool any_vanished = look_at_threads(process, now_ns);
    outside_watch(process);
    return any_vanished;
}

// The shell that sonde was started from can be attached to.
static bool is_sonde(const struct job *job, uint32_t pid)
{
    return job->is_attached && (pid == (uint32_t)getpid() || pid == job->supervisor_pid);
}

static void add_child(struct live_process *parent, uint32_t pid, uint64_t now_ns)
{
    struct proc_stat stat;
    if (!proc_read_stat(NULL, pid, 0, &stat) || stat.state == 'Z' || is_sonde(parent->job, pid))
        return;
    uint64_t age_ns = since(stat.started_ns, clock_ns(CLOCK_BOOTTIME));
    read_command(process_add(parent->job, pid, parent->pid, since(age_ns, now_ns), false));
}

static void find_children(struct live_process *process, uint64_t now_ns)
{
    AUTO(vec_free) id_list pids = {0};
    VEC_EACH (thread, &process->threads) {
        if ((*thread)->may_have_forked && !(*thread)->end_ns)
            proc_list_children(process->pid, (*thread)->tid, &pids);
        (*thread)->may_have_forked = false;
    }
    VEC_EACH (pid, &pids)
        if (!process_by_pid(process->job->collector, *pid))
            add_child(process, *pid, now_ns);
}

static void adopt_process(struct live_process *process)
{
    if (!proc_read_stat(&process->stat_file, process->pid, 0, &process->stat))
        return;
    process->parent_pid = process->stat.parent_pid;
    process->first_stack_pointer = process->stat.first_stack_pointer;
    process->cpu_ns = process->cpu_before_ns = clock_ns(cpu_clock_of(process->pid));
    read_usage(process);
    process->usage_before = process->usage;
    consumption_add(&process->job->resources.agents, &process->usage);
    find_threads(process);
    VEC_EACH (thread, &process->threads)
        schedule_adopt(*thread);
}

void tree_adopt(struct job *job)
{
    for (size_t i = 0; i < job->processes.count; i++) {
        adopt_process(job->processes.items[i]);
        find_children(job->processes.items[i], job->start_ns);
    }
}

bool tree_poll(struct job *job, uint64_t now_ns, bool may_have_grown)
{
    bool any_changed = false;
    // The list grows as children are found.
    for (size_t i = 0; i < job->processes.count; i++) {
        struct live_process *process = job->processes.items[i];
        if (process->end_ns)
            continue;
        if (process->is_foreign) {
            process->has_vanished = process->is_exiting && since(process->heard_ns, now_ns) > FOREIGN_EXIT_NS;
            any_changed |= process->has_vanished;
            continue;
        }
        any_changed |= poll_process(process, now_ns);
        survivors_watch(process, now_ns);
        if (may_have_grown && !process->has_vanished)
            find_children(process, now_ns);
    }
    return any_changed;
}

// Something that went without a word went between two looks, and no sooner than its last sign of life.
static uint64_t likely_end_ns(uint64_t looked_ns, uint64_t heard_ns, uint64_t now_ns)
{
    return heard_ns > looked_ns ? heard_ns : looked_ns + since(looked_ns, now_ns) / 2;
}

static void settle_process(struct live_process *process, uint64_t now_ns)
{
    struct job *job = process->job;
    uint64_t end_ns = process->is_exiting
                          ? process->heard_ns
                          : likely_end_ns(job->resources.polled_ns, process->heard_ns, now_ns);
    if (process->has_vanished) {
        // The supervisor is about to say exactly when.
        if (process->pid != job->pid || process->is_foreign || job->socket < 0 || job->is_attached)
            process_end(process, end_ns);
    } else if (process->has_execed) {
        uint64_t stack_pointer = process->stat.first_stack_pointer, cpu_ns = process->cpu_ns;
        VEC_EACH (thread, &process->threads)
            cpu_ns += (*thread)->sampled_ns;
        process = process_exec(process, end_ns, cpu_ns);
        process->first_stack_pointer = stack_pointer;
        read_command(process);
    } else {
        // A process dies quickly, so the threads that a dying one has lost went just now.
        uint64_t heard_ns = process->stat.is_dying ? now_ns : 0;
        VEC_EACH (thread, &process->threads)
            if ((*thread)->has_vanished && !(*thread)->end_ns)
                thread_end(*thread, likely_end_ns((*thread)->looked_ns, heard_ns, now_ns), NULL);
    }
}

void tree_settle(struct job *job, uint64_t now_ns)
{
    for (size_t i = 0; i < job->processes.count; i++)
        if (!job->processes.items[i]->end_ns)
            settle_process(job->processes.items[i], now_ns);
}
