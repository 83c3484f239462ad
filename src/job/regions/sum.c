#include "job/regions/sum.h"

#include "base/clock.h"
#include "job/regions/library.h"
#include "ticks.h"

#include <stdlib.h>

const char *const sum_time_labels[] = {"calls", "total_s", "self_s", "min_s", "mean_s", "max_s"};

void sum_clear(struct sum *sum)
{
    struct moment now = library.last_moment->ticks ? *library.last_moment : moment_now();
    sum->counting = counting_get();
    sum->times = (struct region_times){0};
    sum->now_ticks = now.ticks;
    sum->tick_s =
        (double)since(library.start.ns, now.ns) / 1e9 / (double)MAX(since(library.start.ticks, now.ticks), 1);
    for (size_t i = 0; sum->counting && i < sum->counting->set_count; i++)
        sum->sets[i] = (struct set_sum){sum->counting->sets[i].labels};
}

void sum_add(struct sum *sum, const struct account *account)
{
    uint64_t totals[REGION_COUNTERS];
    for (size_t i = 0; i < REGION_COUNTERS; i++)
        totals[i] = account->totals[i];
    region_times_add(&sum->times, totals, sum->tick_s);
    volatile uint64_t *const *events = account->events;
    for (size_t set = 0; events && sum->counting && set < sum->counting->set_count; set++)
        for (size_t i = 0; events[set] && i < EVENTS_FIRST + sum->counting->sets[set].counter_count; i++)
            sum->sets[set].of[i] += (double)events[set][i];
}

double sum_open_s(const struct sum *sum, const struct node *node)
{
    uint64_t start_ticks = node->first.totals[REGION_OPEN];
    return start_ticks ? (double)since(start_ticks, sum->now_ticks) * sum->tick_s : 0;
}

struct labels *sum_counter_labels(void)
{
    const struct counting *counting = counting_get();
    struct labels *labels = counting ? calloc(1, sizeof *labels) : NULL;
    for (size_t i = 0; labels && i < counting->plan.counter_count; i++)
        labels_add(labels, counting->plan.counters[i].label);
    return labels;
}

struct counter_figure sum_figure(const struct sum *sum, const char *label)
{
    const struct region_times *times = &sum->times;
    const double values[] = {times->calls,           times->total,       region_self(times),
                             region_shortest(times), region_mean(times), region_longest(times)};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (strcmp(label, sum_time_labels[i]) == 0)
            return (struct counter_figure){values[i], 1};
    return figure_of_counter(sum->sets, sum->counting ? sum->counting->set_count : 0, times->ended_calls,
                             label);
}
