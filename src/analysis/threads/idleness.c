#include "analysis/threads/idleness.h"

#include "base/compiler.h"

#include <math.h>

struct idle_mark {
    uint32_t rank;
    double end_us, span_us, idle_us;
    double sum_us; // of the idle time of this mark and all before it
};

static int in_order(const void *first, const void *second)
{
    const struct idle_mark *a = first, *b = second;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->end_us, b->end_us);
}

struct slice_samples {
    uint64_t rank, time_us; // a folded profile has one for each rank, with no time
    double all_us, spin_us;
};

// A thread that spins for a GPU keeps the others' waits from being to blame, as one that works does.
static struct table find_spinning(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct table slices = TABLE_OF(struct slice_samples, all_us);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (sample->event || sample->state != STATE_RUNNING)
            continue;
        struct slice_samples key = {rank_of_thread(profile, sample->thread),
                                    profile->is_folded ? 0 : sample->time_us};
        struct slice_samples *slice = table_upsert(&slices, &key, NULL);
        enum spin spin = analysis->stacks[sample->stack].spin;
        slice->all_us += (double)sample->weight;
        slice->spin_us += spin && spin != SPIN_FOR_GPU ? (double)sample->weight : 0;
    }
    return slices;
}

struct idleness idleness_measure(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table slices = find_spinning(analysis);
    struct idleness idleness = {0};
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        double span_us = (double)reading->span_us,
               busy_us = (double)reading->user_us + (double)reading->system_us;
        const struct slice_samples *slice = table_find(
            &slices, &(struct slice_samples){reading->rank, profile->is_folded ? 0 : reading->time_us});
        busy_us *= slice && slice->spin_us > 0 ? 1 - slice->spin_us / slice->all_us : 1;
        struct idle_mark mark = {reading->rank, (double)reading->time_us, span_us,
                                 fmax(0, span_us - busy_us)};
        idleness.while_running_us += busy_us > span_us / 20 ? mark.idle_us : 0;
        VEC_PUSH(&idleness.marks, mark);
    }
    VEC_SORT(&idleness.marks, in_order);
    VEC_EACH (mark, &idleness.marks)
        mark->sum_us = idleness.total_us += mark->idle_us;
    return idleness;
}

void idleness_free(struct idleness *idleness)
{
    vec_free(&idleness->marks);
}

// The rank's slice that holds a time, or else its last. Null if it has none.
static const struct idle_mark *mark_at(const struct idleness *idleness, uint32_t rank, double time_us)
{
    const struct idle_mark *marks = idleness->marks.items, wanted = {rank, time_us};
    size_t low = 0, high = idleness->marks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (in_order(&marks[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < idleness->marks.count && marks[low].rank == rank)
        return &marks[low];
    return low && marks[low - 1].rank == rank ? &marks[low - 1] : NULL;
}

double idleness_during(const struct idleness *idleness, uint32_t rank, const struct sample *wait)
{
    const struct idle_mark *last = mark_at(idleness, rank, (double)wait->time_us);
    if (!last)
        return 0;
    // A long wait may be recorded at once, so it can reach back over many slices.
    double start_us = last->end_us - fmax((double)wait->weight, last->span_us);
    const struct idle_mark *first = mark_at(idleness, rank, start_us);
    double part_of_first = fmin(1, (first->end_us - start_us) / fmax(1, first->span_us));
    return fmin((double)wait->weight, last->sum_us - first->sum_us + part_of_first * first->idle_us);
}
