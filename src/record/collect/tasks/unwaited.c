#include "record/collect/tasks/unwaited.h"

#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/tasks/processes.h"

void unwaited_add(const struct live_process *child)
{
    uint64_t seen_ns = MAX(child->start_ns, child->heard_ns);
    if (seen_ns <= clock_ns(CLOCK_MONOTONIC)) // or else it is on the clock of another time namespace
        VEC_PUSH(&child->job->resources.ended_children,
                 (struct ended_child){child->pid, child->stat.parent_pid, seen_ns, child->usage});
}

static void notice_waits(struct live_process *process, uint64_t now_ns)
{
    uint64_t faults = MAX(process->stat.children_faults, process->at_exit.children_faults);
    if (faults > process->children_faults) {
        process->children_faults = faults;
        process->waited_ns = now_ns;
    }
}

// False while it is too early to tell.
static bool settle_child(struct job *job, struct ended_child *child)
{
    const struct live_process *parent = process_latest_by_pid(job->collector, child->parent_pid);
    if (!parent || parent->job != job || job->has_hidden_process)
        return true;
    if (!parent->at_exit.is_set && (parent->end_ns || parent->has_vanished))
        return true; // it was killed, perhaps just after a wait
    bool may_be_waited = parent->waited_ns >= child->seen_ns;
    if (parent->at_exit.is_set || child->state == CHILD_GONE) {
        if (!may_be_waited)
            consumption_add(&job->resources.escaped, &child->usage);
        return true;
    }
    // One that is gone may have been waited for since this poll read its parent, so the next poll decides.
    if (may_be_waited || child->state == CHILD_UNCHECKED) {
        struct proc_stat stat;
        bool is_zombie = proc_read_stat(NULL, child->pid, 0, &stat) && stat.state == 'Z' &&
                         stat.parent_pid == child->parent_pid;
        child->state = is_zombie ? CHILD_ZOMBIE : CHILD_GONE;
        child->seen_ns = is_zombie ? clock_ns(CLOCK_MONOTONIC) : child->seen_ns;
    }
    return false;
}

void unwaited_settle(struct job *job)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    VEC_EACH (process, &job->processes)
        notice_waits(*process, now_ns);
    size_t kept = 0;
    VEC_EACH (child, &job->resources.ended_children)
        if (!settle_child(job, child))
            job->resources.ended_children.items[kept++] = *child;
    job->resources.ended_children.count = kept;
}
