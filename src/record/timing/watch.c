#include "record/timing/watch.h"

#include "base/clock.h"
#include "core/budget.h"
#include "record/devices/monitor.h"
#include "record/system/procfs.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>

enum { LEAST_INTERVAL_MS = 20, MOST_GPUS = 64 };

struct gpu_use {
    double memory_kib; // of the job's processes, at the last poll
    double percent_sum, polls;
    bool is_used;
};

// The child of a vfork has the very same memory as its parent, and is left out.
static void list_tree(pid_t job, id_list *pids)
{
    AUTO(vec_free) id_list threads = {0}, children = {0};
    pids->count = 0;
    VEC_PUSH(pids, (uint32_t)job);
    for (size_t i = 0; i < pids->count; i++) {
        uint32_t parent = pids->items[i];
        threads.count = children.count = 0;
        proc_list_threads(parent, &threads);
        VEC_EACH (tid, &threads)
            proc_list_children(parent, *tid, &children);
        VEC_EACH (child, &children)
            if (!proc_have_same_memory(*child, parent))
                VEC_PUSH(pids, *child);
    }
}

// Of a single process, the kernel keeps the peak itself.
static double joint_memory_kib(const id_list *pids)
{
    double sum_kib = 0;
    for (size_t i = 0; pids->count > 1 && i < pids->count; i++)
        sum_kib += (double)proc_read_share_kib(pids->items[i], 0);
    return sum_kib;
}

static void add_state(const struct device_state *state, const id_list *pids, struct gpu_use *use)
{
    use->memory_kib = NAN;
    for (uint32_t i = 0; state->process_count != UINT32_MAX && i < state->process_count; i++)
        VEC_EACH (pid, pids) {
            const struct nvml_old_process *process = &state->processes[i];
            use->is_used |= process->pid == *pid;
            if (process->pid == *pid && process->memory_bytes != UNKNOWN_BYTES)
                use->memory_kib = fmax(use->memory_kib, 0) + (double)process->memory_bytes / 1024;
        }
    if (state->percent != UINT32_MAX) {
        use->percent_sum += state->percent;
        use->polls++;
    }
}

static void poll_gpus(struct monitor *monitor, const id_list *pids, struct gpu_use *uses,
                      struct watched *watched)
{
    for (struct device_state state; monitor_receive(monitor, &state);)
        if (state.index < MOST_GPUS)
            add_state(&state, pids, &uses[state.index]);
    double memory_kib = NAN, percent_sum = 0, polls = 0;
    for (const struct gpu_use *use = uses; use < uses + MOST_GPUS; use++) {
        if (!use->is_used)
            continue;
        memory_kib = isnan(use->memory_kib) ? memory_kib : fmax(memory_kib, 0) + use->memory_kib;
        percent_sum += use->percent_sum;
        polls += use->polls;
    }
    watched->gpu_memory_kib = fmax(watched->gpu_memory_kib, memory_kib);
    watched->gpu_percent = polls > 0 ? percent_sum / polls : NAN;
}

static bool has_ended(pid_t job)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)job, &change, WEXITED | WNOHANG | WNOWAIT) < 0 || change.si_pid;
}

uint64_t watch_job(pid_t job, bool wants_gpus, struct watched *watched)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    struct monitor monitor = {0};
    if (wants_gpus)
        monitor_start(&monitor);
    struct gpu_use uses[MOST_GPUS] = {0};
    AUTO(vec_free) id_list pids = {0};
    for (struct budget polls = {0}; !has_ended(job);) {
        budget_begin(&polls);
        list_tree(job, &pids);
        watched->memory_kib = fmax(watched->memory_kib, joint_memory_kib(&pids));
        poll_gpus(&monitor, &pids, uses, watched);
        budget_end(&polls, 0);
        // Counting shared pages stalls the job. But nothing else is done beside it, so polls get two shares.
        struct timespec pause = ns_timespec(MAX(budget_pause_ns(&polls) / 2, LEAST_INTERVAL_MS * NS_PER_MS));
        sigtimedwait(&children, NULL, &pause);
    }
    uint64_t end_ns = clock_ns(CLOCK_MONOTONIC);
    monitor_stop(&monitor);
    return end_ns;
}
