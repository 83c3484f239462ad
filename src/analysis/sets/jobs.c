#include "analysis/sets/jobs.h"

#include "core/alloc.h"

#include <string.h>

// A run starts or ends.
struct change {
    struct run_row *run;
    double epoch_s;
    int runs;
};

static int by_job(const struct run_row *a, const struct run_row *b)
{
    return COMPARE(a->asked.job, b->asked.job) ?: COMPARE(a->asked.task, b->asked.task) ?: strcmp(a->host, b->host);
}

static int by_job_and_time(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    return by_job(a->run, b->run) ?: COMPARE(a->epoch_s, b->epoch_s) ?: COMPARE(a->runs, b->runs);
}

static void add_up_job(const struct change *first, const struct change *end)
{
    int runs = 0;
    bool are_side_by_side = false;
    double busy_s = 0, bytes = 0, most_bytes = 0;
    for (const struct change *change = first; change < end; change++) {
        busy_s += runs ? change->epoch_s - change[-1].epoch_s : 0;
        runs += change->runs;
        are_side_by_side |= runs > 1;
        bytes += change->runs * change->run->node_bytes;
        most_bytes = fmax(most_bytes, bytes);
    }
    for (const struct change *change = first; change < end; change++) {
        change->run->job_s = fmax(change->run->job_s, busy_s);
        change->run->node_bytes = most_bytes;
        if (are_side_by_side)
            change->run->needed_cores = change->run->reserved_cores = NAN;
    }
}

void jobs_add_up(const run_list *runs)
{
    AUTO(vec_free) VEC(struct change) changes = {0};
    VEC_EACH (at, runs) {
        struct run_row *run = *at;
        if (!run->asked.job || !run->host || !(run->figures[RUN_WALL] > 0))
            continue;
        VEC_PUSH(&changes, (struct change){run, run->start_epoch_s, 1});
        VEC_PUSH(&changes, (struct change){run, run->start_epoch_s + run->figures[RUN_WALL], -1});
    }
    VEC_SORT(&changes, by_job_and_time);
    for (size_t first = 0, end = 0; first < changes.count; first = end) {
        while (end < changes.count && by_job(changes.items[first].run, changes.items[end].run) == 0)
            end++;
        if (end - first > 2)
            add_up_job(changes.items + first, changes.items + end);
    }
}
