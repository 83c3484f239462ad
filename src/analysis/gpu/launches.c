#include "analysis/gpu/launches.h"

#include "analysis/gpu/sites.h"
#include "base/clock.h"
#include "base/hash.h"
#include "core/alloc.h"

#include <string.h>

struct group {
    uint64_t name; // the hash of its readable form
    uint32_t process, stack;
    double calls, busy_ns; // of its spans
    double tallied_ns;
    uint32_t first_span; // its index plus 1
};

static double busy_ns(const struct gpu_span *span)
{
    return (double)since(span->gaps_ns, span->duration_ns);
}

struct launches launches_find(struct query *query)
{
    const struct profile *profile = query->profile;
    const struct table *spans = &profile->tables[ROW_GPU_SPAN];
    struct launches launches = {query, TABLE_OF(struct group, calls)};
    if (!query->is_timed || !spans->count)
        return launches;
    launches.next_spans = alloc_zeroed(spans->count, sizeof *launches.next_spans);
    for (uint32_t i = spans->count; i--;) {
        const struct gpu_span *span = table_row(spans, i);
        const char *name = profile_string(profile, span->name);
        struct group *group =
            table_upsert(&launches.groups,
                         &(struct group){hash_bytes(name, strlen(name)), span->process, span->stack}, NULL);
        group->calls += span->count;
        group->busy_ns += busy_ns(span);
        launches.next_spans[i] = group->first_span;
        group->first_span = i + 1;
        if (span->count > 1 && !profile->is_folded)
            query->sheet.caveat =
                "In a long trace, how an operation's totals divide over time is an estimate.";
    }
    launches.of_tallies = alloc_zeroed(profile_count(profile, ROW_TALLY), sizeof *launches.of_tallies);
    TALLIES_EACH (id, &query->analysis->tallies, TALLY_GPU_WORK) {
        const struct tally *tally = profile_tally(profile, id);
        AUTO(text_free) char *name = gpu_readable_name(profile, tally->name);
        struct group *group = table_find(
            &launches.groups, &(struct group){hash_bytes(name, strlen(name)),
                                              profile_thread(profile, tally->thread)->process, tally->stack});
        if (!group)
            continue;
        group->tallied_ns += (double)tallies_get(&query->analysis->tallies, id, WORK_TIME_NS);
        launches.of_tallies[id] = table_index(&launches.groups, group) + 1;
    }
    return launches;
}

void launches_free(struct launches *launches)
{
    table_free(&launches->groups);
    alloc_free(&launches->of_tallies);
    alloc_free(&launches->next_spans);
}

void launches_add(const struct launches *launches, double *cell, uint32_t tally, size_t counter, double scale)
{
    static const double slack = 0.25;
    struct query *query = launches->query;
    uint32_t number = launches->of_tallies ? launches->of_tallies[tally] : 0;
    const struct group *group = number ? table_row(&launches->groups, number - 1) : NULL;
    if (!group || group->busy_ns == 0 || group->calls == 0 ||
        fabs(group->busy_ns - group->tallied_ns) > slack * group->tallied_ns) {
        query_add_counter(query, cell, tally, counter, scale);
        return;
    }
    double amount = scale * (double)tallies_get(&query->analysis->tallies, tally, counter);
    bool is_count = counter != WORK_TIME_NS && counter != WORK_BYTES;
    uint32_t rank = profile_process(query->profile, group->process)->rank;
    for (uint32_t at = group->first_span; at && amount != 0; at = launches->next_spans[at - 1]) {
        const struct gpu_span *span = table_row(&query->profile->tables[ROW_GPU_SPAN], at - 1);
        // A call counts where it starts. A folded span's length is a sum.
        double start_us = (double)span->start_ns / NS_PER_US,
               length_us = is_count ? 0 : (double)span->duration_ns / NS_PER_US;
        struct when when = query->profile->is_folded
                               ? query_when(query, rank, span->start_ns / NS_PER_US)
                               : when_between(query->analysis, rank, start_us, start_us + length_us);
        query_add(query, cell, when,
                  is_count ? amount * span->count / group->calls : amount * busy_ns(span) / group->busy_ns);
    }
}
