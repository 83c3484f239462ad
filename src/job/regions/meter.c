#include "job/regions/meter.h"

#include "hardware/counters/gauge.h"
#include "job/regions/counting.h"
#include "job/regions/library.h"
#include "profile/rows.h"

#include <stdlib.h>

struct mark {
    struct set_reading reading;
    uint32_t opening; // of the gauge: readings from different ones cannot be compared; 0 if there is none
};

struct meter {
    const struct counting *counting;
    struct open_set {
        struct gauge gauge;
        uint32_t opening;
        struct mark end;
    } sets[];
};

static void open_gauge(struct open_set *opened, const struct counter_set *set)
{
    enum counter_problem problem = gauge_open(&opened->gauge, set);
    opened->opening++;
    for (size_t i = 0; problem && i < set->counter_count; i++)
        counting_lacks(set->counters[i], problem);
}

struct meter *meter_open(void)
{
    const struct counting *counting = counting_get();
    struct meter *meter =
        counting ? calloc(1, sizeof *meter + counting->set_count * sizeof *meter->sets) : NULL;
    if (!meter)
        return NULL;
    meter->counting = counting;
    for (size_t i = 0; i < counting->set_count; i++)
        open_gauge(&meter->sets[i], &counting->sets[i]);
    return meter;
}

void meter_close(struct meter *meter)
{
    for (size_t i = 0; meter && i < meter->counting->set_count; i++)
        gauge_close(&meter->sets[i].gauge);
    free(meter);
}

void meter_abandon(struct meter *meter)
{
    for (size_t i = 0; meter && i < meter->counting->set_count; i++)
        gauge_abandon(&meter->sets[i].gauge);
}

static void read_gauge(struct open_set *opened, struct mark *mark)
{
    // A gauge reads the CPU's clock too.
    const struct counter_set *set = library.last_moment->ticks ? NULL : opened->gauge.set;
    bool is_read = set && gauge_read(&opened->gauge, &mark->reading);
    if (set && !is_read) {
        gauge_close(&opened->gauge);
        open_gauge(opened, set);
        is_read = opened->gauge.set && gauge_read(&opened->gauge, &mark->reading);
    }
    mark->opening = is_read ? opened->opening : 0;
}

void meter_begin(struct region_thread *thread, struct node *node)
{
    struct meter *meter = thread->meter;
    size_t count = meter->counting->set_count;
    if (!node->marks && (node->marks = malloc(count * sizeof *node->marks)))
        explicit_bzero(node->marks, count * sizeof *node->marks); // takes its page faults now
    for (size_t i = 0; node->marks && i < count; i++)
        read_gauge(&meter->sets[i], &node->marks[i]);
}

void meter_end(struct region_thread *thread, const struct node *node)
{
    for (size_t i = thread->meter->counting->set_count; node->marks && i-- > 0;)
        read_gauge(&thread->meter->sets[i], &thread->meter->sets[i].end);
}

static bool open_tallies(const struct counting *counting, const struct node *node, struct account *account)
{
    volatile uint64_t **tallies = calloc(counting->set_count, sizeof *tallies);
    for (size_t i = 0; tallies && i < counting->set_count; i++)
        tallies[i] = library_tally(&(struct tally_request){
            TALLY_EVENTS, node->id, region_key(node->id, account->cpu_number), counting->sets[i].labels,
            counting->sets[i].forms, .is_totals_only = true});
    account->events = tallies;
    return tallies;
}

void meter_charge(struct region_thread *thread, struct node *node, struct account *account)
{
    const struct counting *counting = thread->meter->counting;
    if (!node->marks || (!account->events && !open_tallies(counting, node, account)))
        return;
    for (size_t i = 0; i < counting->set_count; i++) {
        const struct mark *begin = &node->marks[i], *end = &thread->meter->sets[i].end;
        if (begin->opening && begin->opening != end->opening)
            thread_note(thread, MISTAKE_COUNTERS_CLOSED, &node->name);
        else if (begin->opening && account->events[i])
            set_add_change(&counting->sets[i], &begin->reading, &end->reading, account->events[i]);
    }
}
