#include "job/cuda/skipped.h"

#include "base/clock.h"
#include "job/cuda/session.h"

#include <stdlib.h>

enum { QUEUE_LAUNCHES = 1 << 16, MOST_CARDS = 4096, MOST_STREAMS = 1024 };

// No stream is taken to have more work queued.
#define MOST_AHEAD_NS (NS_PER_S / 2)

// The operations of a stratum's samples, which are dealt in turn.
struct deck {
    uint32_t window, correlation; // of its last launch
    uint32_t count, capacity, launches, next;
    uint64_t time_ns, launch_start_ns;
    double launch_ns, squares; // the time of its last launch, and the sum of the squares of such
    double earlier_mean_ns;    // in the window before
    struct card {
        struct charge charge;
        uint64_t delay_ns; // after the start of its launch's first
        uint32_t uses;
        bool is_first;
    } cards[];
};

static struct {
    _Atomic uint64_t added, replayed;
    struct {
        struct stratum *stratum;
        uint64_t time_ns;
    } launches[QUEUE_LAUNCHES];
} queue;

static uint64_t stream_ends_ns[MOST_STREAMS];

static uint64_t *stream_end_of(const struct gpu_operation *span)
{
    return &stream_ends_ns[(span->stream + 257U * span->device) % MOST_STREAMS];
}

// It leaves room for the launches that other threads are in.
bool skipped_is_full(void)
{
    return queue.added - queue.replayed > QUEUE_LAUNCHES - QUEUE_LAUNCHES / 16;
}

void skipped_add(const struct launch *launch)
{
    uint64_t at = atomic_load_explicit(&queue.added, memory_order_relaxed);
    queue.launches[at % QUEUE_LAUNCHES].stratum = launch->stratum;
    queue.launches[at % QUEUE_LAUNCHES].time_ns = launch->time_ns;
    atomic_store_explicit(&queue.added, at + 1, memory_order_release);
}

static struct deck *deck_with_room(struct stratum *stratum)
{
    struct deck *deck = stratum->deck;
    if (deck && deck->count < deck->capacity)
        return deck;
    uint32_t capacity = deck ? 2 * deck->capacity : 4;
    struct deck *larger = realloc(deck, sizeof *deck + capacity * sizeof deck->cards[0]);
    if (!larger)
        return NULL;
    if (!deck)
        *larger = (struct deck){0};
    larger->capacity = capacity;
    return stratum->deck = larger;
}

// Of the mean time of a launch. A lone sample can only be compared with the earlier ones.
static double variance_of(const struct deck *deck)
{
    double count = deck->launches, mean_ns = (double)deck->time_ns / count;
    double change_ns = deck->earlier_mean_ns > 0 ? mean_ns - deck->earlier_mean_ns : 0;
    return count > 1 ? (deck->squares / count - mean_ns * mean_ns) / (count - 1) : change_ns * change_ns;
}

static void add_time(struct deck *deck, uint64_t time_ns, bool is_first)
{
    double before_ns = is_first ? 0 : deck->launch_ns;
    deck->time_ns += time_ns;
    deck->launch_ns = before_ns + (double)time_ns;
    deck->squares += deck->launch_ns * deck->launch_ns - before_ns * before_ns;
}

void skipped_learn(const struct launch *launch, const struct charge *charge)
{
    const struct gpu_operation *span = &charge->span;
    struct stratum *stratum = launch->stratum;
    *stream_end_of(span) = span->end_ns;
    if (charge->is_collective)
        session_stay_attached();
    if (charge->is_collective && stratum)
        stratum->communicates = true;
    struct deck *deck = stratum && launch->window && span->end_ns ? deck_with_room(stratum) : NULL;
    if (!deck || launch->window < deck->window)
        return;
    if (launch->window > deck->window)
        *deck = (struct deck){launch->window, .capacity = deck->capacity,
                              .earlier_mean_ns = (double)stratum->time_ns};
    bool is_first = !deck->count || launch->correlation != deck->correlation;
    if (is_first && deck->count >= MOST_CARDS)
        return;
    deck->correlation = launch->correlation;
    deck->launches += is_first;
    deck->launch_start_ns = is_first ? span->start_ns : deck->launch_start_ns;
    add_time(deck, span->end_ns - span->start_ns, is_first);
    deck->cards[deck->count++] =
        (struct card){*charge, since(deck->launch_start_ns, span->start_ns), .is_first = is_first};
    stratum->operations = deck->count / deck->launches;
    stratum->time_ns = deck->time_ns / deck->launches;
    stratum->variance = variance_of(deck);
}

// A time that is used n times, and is d from the mean, adds (n d)² to the variance of the sum.
static void add_doubt(struct card *card)
{
    volatile uint64_t *counters = card->charge.counters;
    const struct gpu_operation *span = &card->charge.span;
    double mean_ns = (double)counters[WORK_TIME_NS] / (double)counters[WORK_CALLS];
    double distance = ((double)(span->end_ns - span->start_ns) - mean_ns) / VARIANCE_UNIT_NS;
    counters[WORK_SKIPPED]++;
    counters[WORK_VARIANCE] += (uint64_t)((2.0 * ++card->uses - 1) * distance * distance + 0.5);
}

static void deal(struct deck *deck, uint64_t launched_ns, uint64_t latest_ns)
{
    uint64_t *first_stream_end = stream_end_of(&deck->cards[deck->next].charge.span);
    uint64_t start_ns = MAX(launched_ns, MIN(*first_stream_end, latest_ns));
    do {
        struct card *card = &deck->cards[deck->next];
        struct charge charge = card->charge;
        charge.span.start_ns = start_ns + card->delay_ns;
        charge.span.end_ns += charge.span.start_ns - card->charge.span.start_ns;
        *stream_end_of(&charge.span) = charge.span.end_ns;
        *first_stream_end = MAX(*first_stream_end, charge.span.end_ns);
        totals_charge(&charge);
        add_doubt(card);
        deck->next = (deck->next + 1) % deck->count;
    } while (!deck->cards[deck->next].is_first);
}

void skipped_replay(uint64_t until_ns)
{
    uint64_t at = queue.replayed, latest_ns = 0;
    for (; at < queue.added && queue.launches[at % QUEUE_LAUNCHES].time_ns < until_ns; at++) {
        struct deck *deck = queue.launches[at % QUEUE_LAUNCHES].stratum->deck;
        latest_ns = latest_ns ?: clock_ns(CLOCK_MONOTONIC) + MOST_AHEAD_NS;
        if (deck && deck->count)
            deal(deck, queue.launches[at % QUEUE_LAUNCHES].time_ns, latest_ns);
        atomic_store_explicit(&queue.replayed, at + 1, memory_order_release);
    }
}
