#include "record/attach/deadlock.h"

#include "core/alloc.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct graph {
    const look_list *looks;
    const struct cause *causes;
    bool *is_stuck;
    size_t *visit; // the number of the search that came to each thread, or 0
};

// Just past the last thread of the process whose first this is.
static size_t end_of_process(const struct graph *graph, size_t first)
{
    const struct look *looks = graph->looks->items;
    size_t end = first;
    while (end < graph->looks->count && looks[end].thread->process == looks[first].thread->process)
        end++;
    return end;
}

static bool free_some(struct graph *graph, size_t first, size_t end)
{
    bool is_any_free = false, has_freed = false;
    for (size_t i = first; i < end; i++)
        is_any_free |= !graph->is_stuck[i];
    for (size_t i = first; i < end; i++) {
        bool is_free = graph->causes[i].is_vague && is_any_free;
        VEC_EACH (other, &graph->causes[i].threads)
            is_free |= !graph->is_stuck[*other];
        has_freed |= is_free && graph->is_stuck[i];
        graph->is_stuck[i] &= !is_free;
    }
    return has_freed;
}

// No call shows a timeout that comes as a signal, as that of alarm(2) or `flock --timeout` does.
static bool may_have_alarm(uint32_t pid)
{
    AUTO(buffer_free) struct buffer text = {0};
    const char *caught = proc_read_whole(pid, 0, "status", &text) ? strstr(text.bytes, "\nSigCgt:") : NULL;
    return caught && strtoull(caught + strlen("\nSigCgt:"), NULL, 16) >> (SIGALRM - 1) & 1;
}

// One that started after the threads were listed has had no look. A first thread that has ended still counts.
static bool has_unseen_thread(uint32_t pid, size_t seen)
{
    struct proc_stat stat;
    return !proc_read_stat(NULL, pid, 0, &stat) || stat.threads > seen + (stat.state == 'Z');
}

// The looks were taken one after the other. They show one moment only of the threads that still sleep.
static void find_sleepers(struct graph *graph, size_t first, size_t end)
{
    uint32_t pid = graph->looks->items[first].thread->process->pid;
    if (may_have_alarm(pid) || has_unseen_thread(pid, end - first))
        return;
    for (size_t i = first; i < end; i++)
        graph->is_stuck[i] = graph->causes[i].is_closed && look_still_holds(&graph->looks->items[i]);
}

static void find_stuck(struct graph *graph)
{
    for (size_t first = 0; first < graph->looks->count; first = end_of_process(graph, first))
        find_sleepers(graph, first, end_of_process(graph, first));
    for (bool has_freed = true; has_freed;) {
        has_freed = false;
        for (size_t first = 0; first < graph->looks->count; first = end_of_process(graph, first))
            has_freed |= free_some(graph, first, end_of_process(graph, first));
    }
}

// Of those that it waits for, one that is known to wait for something in turn. SIZE_MAX if there is none.
static size_t next_in_chain(const struct graph *graph, size_t index)
{
    const struct cause *cause = &graph->causes[index];
    VEC_EACH (other, &cause->threads)
        if (!graph->causes[*other].is_vague)
            return *other;
    return cause->threads.count ? SIZE_MAX : index;
}

static char *describe_cycle(const struct graph *graph, size_t start)
{
    struct buffer text = {0};
    size_t index = start;
    do {
        size_t next = next_in_chain(graph, index);
        AUTO(text_free) char *who = look_who(&graph->looks->items[index]);
        const char *joint = index == start ? "" : next == start ? ", and " : ", ";
        buffer_format(&text, "%s%s waits for %s", joint, who, graph->causes[index].text);
        index = next;
    } while (index != start);
    return text.bytes;
}

// False if the chain from this thread ends in no cycle, or in one that was found before.
static bool find_cycle(struct graph *graph, size_t start, text_list *found)
{
    size_t index = start;
    for (; index != SIZE_MAX && !graph->visit[index]; index = next_in_chain(graph, index))
        graph->visit[index] = start + 1;
    if (index == SIZE_MAX || graph->visit[index] != start + 1)
        return false;
    VEC_PUSH(found, describe_cycle(graph, index));
    return true;
}

// A condition or a semaphore has no owner. But if all of a process's threads wait for those, or for each
// other, then none is left to end a wait.
static void examine_process(struct graph *graph, size_t first, size_t end, text_list *found)
{
    const struct live_process *process = graph->looks->items[first].thread->process;
    bool has_cycle = false, is_shut_in = true;
    for (size_t i = first; i < end; i++) {
        if (graph->is_stuck[i] && !graph->causes[i].is_vague)
            has_cycle |= find_cycle(graph, i, found);
        is_shut_in &= graph->is_stuck[i] && graph->looks->items[i].state == STATE_LOCK;
        VEC_EACH (other, &graph->causes[i].threads)
            is_shut_in &= graph->looks->items[*other].thread->process == process;
    }
    AUTO(text_free) char *who = is_shut_in && !has_cycle ? process_who(process->pid) : NULL;
    if (who)
        VEC_PUSH(found,
                 text_format("every thread of %s waits for a lock or a condition, with no timeout", who));
}

text_list deadlocks_find(const look_list *looks, const struct cause *causes)
{
    AUTO(alloc_free) bool *is_stuck = alloc_zeroed(looks->count, sizeof *is_stuck);
    AUTO(alloc_free) size_t *visit = alloc_zeroed(looks->count, sizeof *visit);
    struct graph graph = {looks, causes, is_stuck, visit};
    find_stuck(&graph);
    text_list found = {0};
    for (size_t first = 0; first < looks->count; first = end_of_process(&graph, first))
        examine_process(&graph, first, end_of_process(&graph, first), &found);
    return found;
}
