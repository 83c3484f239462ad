// An exact count (the sum of each process's proportional share) takes 7 ms a gigabyte and stalls the job, so
// it is made only when the estimate is in doubt, and no more often than a budget allows. Between counts,
// private pages are added up, and shared ones are taken to be the same in every process. That errs low, never
// by multiples as a sum of resident sizes does.
#include "record/collect/tasks/footprint.h"

#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/processes.h"
#include "record/system/aliases.h"

#include <unistd.h>

enum { DOUBT_PERCENT = 2, LEAST_DOUBT_KIB = 4096, ALIAS_STEP_KIB = 16384 };

#define MOST_CREDIT_NS (200 * NS_PER_MS)

// With no fork, the doubt is mostly about a few libraries. Counts then get credit by its size, and one that
// changes nothing is charged so many times more.
enum { CREDIT_NS_PER_KIB = 100, NEEDLESS_FINE = 7 };

struct estimate {
    uint64_t kib, resident_kib, changed_kib, processes;
    uint64_t forked_kib; // the private memory of the children of forks, which may be their parents' too
};

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static void read_sizes(struct live_process *process, uint32_t tid)
{
    char text[128];
    uint64_t pages[3] = {0}; // all, resident, and those of the resident that files or shared memory hold
    proc_read(tid ? NULL : &process->memory_file, process->pid, tid, "statm", text, sizeof text);
    proc_numbers(text, pages, COUNT_OF(pages));
    uint64_t page_kib = (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
    process->shared_kib = pages[2] * page_kib;
    process->private_kib = since(pages[2], pages[1]) * page_kib;
}

static struct aliases read_aliases(const struct live_process *process, uint32_t tid, const char *name)
{
    AUTO(buffer_free) struct buffer text = {0};
    return proc_read_whole(process->pid, tid, name, &text) ? aliases_parse(text.bytes) : (struct aliases){0};
}

// Looks for pages that the process has mapped twice, once its shared size has moved far enough to matter.
static void check_aliases(struct live_process *process, uint32_t tid)
{
    struct resources *resources = &process->job->resources;
    uint64_t shared_kib = process->shared_kib,
             least_kib = process->aliased_kib ? LEAST_DOUBT_KIB : ALIAS_STEP_KIB;
    uint64_t doubt_kib = MAX((process->private_kib + shared_kib) * DOUBT_PERCENT / 100, least_kib);
    if (distance(shared_kib, process->checked_kib) <= doubt_kib ||
        (process->aliased_kib && budget_debt_ns(&resources->counting, resources->polled_ns) > MOST_CREDIT_NS))
        return;
    process->checked_kib = shared_kib;
    process->aliased_kib = 0;
    if (read_aliases(process, tid, "maps").mapped_kib > LEAST_DOUBT_KIB) {
        budget_begin(&resources->counting);
        process->aliased_kib = read_aliases(process, tid, "smaps").resident_kib;
        budget_end(&resources->counting, resources->polled_ns);
        resources->has_aliases |= process->aliased_kib > LEAST_DOUBT_KIB;
    }
    read_sizes(process, tid); // it may have let them go meanwhile
    process->shared_kib = MIN(process->shared_kib, shared_kib);
}

// Once the first thread has exited, the process's memory is seen only through another.
void footprint_read_process(struct live_process *process)
{
    uint32_t tid = 0;
    if (process->stat.state == 'Z')
        VEC_EACH (thread, &process->threads)
            tid = (*thread)->end_ns ? tid : (*thread)->tid;
    read_sizes(process, tid);
    check_aliases(process, tid);
    // What it has gained since the check may be aliases too.
    if (process->aliased_kib)
        process->shared_kib = since(process->aliased_kib, MIN(process->shared_kib, process->checked_kib));
    process->peak_kib = MAX(process->peak_kib, process->private_kib + process->shared_kib);
    process->job->resources.largest_kib = MAX(process->job->resources.largest_kib, process->peak_kib);
}

static uint64_t resident_kib(const struct live_process *process)
{
    return process->private_kib + process->shared_kib;
}

static bool holds_memory(const struct live_process *process)
{
    return !process->end_ns && !process->has_vanished && resident_kib(process);
}

static void set_count(struct live_process *process, uint64_t share_kib)
{
    process->counted = (struct counted_memory){true, share_kib, process->private_kib, process->shared_kib,
                                               process->stat.minor_faults};
}

// The child of a fork starts with its parent's pages.
static void start_count(struct live_process *process)
{
    process->counted = (struct counted_memory){.is_set = true};
    const struct live_process *parent = process_by_pid(process->job->collector, process->parent_pid);
    if (parent && !process->stat.has_execed)
        process->counted.private_kib = MIN(process->private_kib, parent->private_kib);
    else if (!process->stat.has_execed)
        process->counted.private_kib = process->private_kib;
    process->job->resources.uncounted_kib += process->counted.private_kib;
}

static struct estimate estimate(struct job *job)
{
    struct estimate sum = {0};
    uint64_t largest_kib = 0, shared_then_kib = 0, shared_now_kib = 0, private_change_kib = 0,
             page_kib = (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
    VEC_EACH (entry, &job->processes) {
        struct live_process *process = *entry;
        if (!holds_memory(process))
            continue;
        if (!process->counted.is_set)
            start_count(process);
        const struct counted_memory *then = &process->counted;
        sum.kib += since(then->private_kib + since(process->shared_kib, then->shared_kib),
                         then->share_kib + process->private_kib);
        shared_then_kib = MAX(shared_then_kib, then->shared_kib);
        shared_now_kib = MAX(shared_now_kib, process->shared_kib);
        sum.changed_kib += distance(process->shared_kib, then->shared_kib);
        // A write to a page that a fork shared changes no size, but is a fault.
        private_change_kib += distance(process->private_kib, then->private_kib) +
                              since(then->faults, process->stat.minor_faults) * page_kib;
        sum.forked_kib += process->stat.has_execed ? 0 : process->private_kib;
        sum.resident_kib += resident_kib(process);
        largest_kib = MAX(largest_kib, resident_kib(process));
        sum.processes++;
    }
    sum.kib = MIN(MAX(sum.kib + since(shared_then_kib, shared_now_kib), largest_kib), sum.resident_kib);
    // Only a fork shares private pages.
    sum.changed_kib += job->resources.uncounted_kib + (sum.forked_kib ? private_change_kib : 0);
    return sum;
}

static uint64_t read_share_kib(const struct live_process *process)
{
    if (!process->stat.has_execed && proc_have_same_memory(process->pid, process->parent_pid))
        return 0;
    return proc_read_share_kib(process->pid, process->private_kib);
}

// A page that one process maps or lets go during a count changes the others' shares, so it may be counted
// twice. New private pages do no harm, if the count is not added to for them afterwards.
static uint64_t unsteady_kib(struct live_process *process)
{
    uint64_t private_kib = process->private_kib, shared_kib = process->shared_kib;
    footprint_read_process(process);
    return since(process->private_kib, private_kib) + distance(shared_kib, process->shared_kib);
}

static void count_exactly(struct job *job, uint64_t doubt_kib)
{
    AUTO(vec_free) VEC(uint64_t) shares = {0};
    VEC_EACH (process, &job->processes)
        VEC_PUSH(&shares, holds_memory(*process) ? read_share_kib(*process) : 0);
    uint64_t moved_kib = 0;
    VEC_EACH (process, &job->processes)
        moved_kib += holds_memory(*process) ? unsteady_kib(*process) : 0;
    if (moved_kib > doubt_kib)
        return;
    VEC_EACH (share, &shares)
        set_count(job->processes.items[share - shares.items], *share);
    job->resources.uncounted_kib = 0;
}

uint64_t footprint_kib(struct job *job)
{
    struct resources *resources = &job->resources;
    struct estimate sum = estimate(job);
    if (sum.processes == 1) {
        VEC_EACH (process, &job->processes)
            if (holds_memory(*process))
                set_count(*process, sum.kib);
        resources->uncounted_kib = 0;
    }
    uint64_t doubt_kib = MAX(sum.kib * DOUBT_PERCENT / 100, LEAST_DOUBT_KIB);
    uint64_t unsure_kib = MIN(sum.resident_kib - sum.kib, sum.changed_kib);
    bool has_forks = sum.forked_kib > doubt_kib;
    uint64_t credit_ns = has_forks ? MOST_CREDIT_NS : MIN(unsure_kib * CREDIT_NS_PER_KIB, MOST_CREDIT_NS);
    if (unsure_kib <= doubt_kib || budget_debt_ns(&resources->counting, resources->polled_ns) > credit_ns)
        return sum.kib;

    budget_begin(&resources->counting);
    count_exactly(job, doubt_kib);
    budget_end(&resources->counting, resources->polled_ns);
    uint64_t kib = estimate(job).kib;
    if (!has_forks && distance(kib, sum.kib) <= doubt_kib)
        budget_charge(&resources->counting, NEEDLESS_FINE * resources->counting.cost_ns);
    return kib;
}
