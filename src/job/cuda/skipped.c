#include "job/cuda/skipped.h"

#include "base/clock.h"
#include "job/cuda/deck.h"
#include "job/cuda/session.h"

enum { QUEUE_LAUNCHES = 1 << 16, MOST_STREAMS = 1024 };

// No stream is taken to have more work queued.
#define MOST_AHEAD_NS (NS_PER_S / 2)

struct skipped {
    const struct stratum *stratum;
    uint64_t time_ns, size;
};

static struct {
    _Atomic uint64_t added, replayed;
    struct skipped launches[QUEUE_LAUNCHES];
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
    queue.launches[at % QUEUE_LAUNCHES] = (struct skipped){launch->stratum, launch->time_ns, launch->size};
    atomic_store_explicit(&queue.added, at + 1, memory_order_release);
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
    if (stratum && launch->window && span->end_ns)
        deck_add(launch, charge);
}

static void add_doubt(volatile uint64_t *counters, double doubt, double time_ns)
{
    double units = time_ns / VARIANCE_UNIT_NS, room = (double)since(counters[WORK_VARIANCE], INT64_MAX);
    counters[WORK_SKIPPED]++;
    counters[WORK_VARIANCE] += (uint64_t)MIN(doubt * units * units + 0.5, room);
}

// A card's time and bytes are scaled to the launch's size.
static void deal(const struct skipped *launch, uint64_t latest_ns)
{
    struct deck *deck = launch->stratum->deck;
    double doubt = deck_next_doubt(launch->stratum);
    uint64_t *first_stream_end = stream_end_of(&deck->cards[deck->next].charge.span);
    uint64_t start_ns = MAX(launch->time_ns, MIN(*first_stream_end, latest_ns));
    do {
        struct card *card = &deck->cards[deck->next];
        struct charge charge = card->charge;
        double scale = card->size ? (double)launch->size / (double)card->size : 1;
        double time_ns = scale * (double)(charge.span.end_ns - charge.span.start_ns);
        charge.bytes = (uint64_t)(scale * (double)charge.bytes + 0.5);
        charge.span.start_ns = start_ns + card->delay_ns;
        charge.span.end_ns = charge.span.start_ns + (uint64_t)(time_ns + 0.5);
        *stream_end_of(&charge.span) = charge.span.end_ns;
        *first_stream_end = MAX(*first_stream_end, charge.span.end_ns);
        totals_charge(&charge);
        add_doubt(charge.counters, doubt, time_ns);
        deck->next = (deck->next + 1) % deck->count;
    } while (!deck->cards[deck->next].is_first);
}

void skipped_replay(uint64_t until_ns)
{
    uint64_t at = queue.replayed, latest_ns = 0;
    for (; at < queue.added && queue.launches[at % QUEUE_LAUNCHES].time_ns < until_ns; at++) {
        const struct skipped *launch = &queue.launches[at % QUEUE_LAUNCHES];
        latest_ns = latest_ns ?: clock_ns(CLOCK_MONOTONIC) + MOST_AHEAD_NS;
        if (launch->stratum->deck && launch->stratum->deck->count)
            deal(launch, latest_ns);
        atomic_store_explicit(&queue.replayed, at + 1, memory_order_release);
    }
}
