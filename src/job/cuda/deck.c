#include "job/cuda/deck.h"

#include "job/cuda/pace.h"

#include <stdlib.h>

enum { MOST_CARDS = 4096 };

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

// The mean of the cards is uncertain by their scatter. And the time may change as much again as it did since
// the window before, at any moment, which adds a third of that square.
static void estimate(struct stratum *stratum)
{
    struct deck *deck = stratum->deck;
    double count = deck->launches, mean_ns = (double)deck->time_ns / count;
    double most_ns = mean_ns * (deck->earlier.is_dated ? PACE_TOLERANCE : 1);
    deck->change_ns =
        deck->earlier.mean_ns > 0 ? MIN(MAX(mean_ns - deck->earlier.mean_ns, -most_ns), most_ns) : 0;
    double scatter = count > 1 ? MAX(deck->squares / count - mean_ns * mean_ns, 0) / (count - 1) : 0;
    stratum->operations = deck->count / deck->launches;
    stratum->time_ns = deck->time_ns / deck->launches;
    stratum->variance = scatter + (deck->earlier.is_dated ? 0 : deck->change_ns * deck->change_ns / 3);
}

// A deck that was never dealt does not take the place of an earlier one that was.
static void empty(struct deck *deck, uint32_t window, uint64_t mean_ns)
{
    struct history earlier = deck->earlier;
    if (deck->dealt || !earlier.dealt)
        earlier = (struct history){(double)mean_ns, deck->dealt, earlier.drift_ns, earlier.counted};
    *deck = (struct deck){window, .capacity = deck->capacity, .earlier = earlier};
}

static void add_time(struct deck *deck, uint64_t time_ns, bool is_first)
{
    double before_ns = is_first ? 0 : deck->launch_ns;
    deck->time_ns += time_ns;
    deck->launch_ns = before_ns + (double)time_ns;
    deck->squares += deck->launch_ns * deck->launch_ns - before_ns * before_ns;
}

void deck_add(const struct launch *launch, const struct charge *charge)
{
    const struct gpu_operation *span = &charge->span;
    struct stratum *stratum = launch->stratum;
    struct deck *deck = deck_with_room(stratum);
    if (!deck || launch->window < deck->window)
        return;
    if (launch->window > deck->window)
        empty(deck, launch->window, stratum->time_ns);
    bool is_first = !deck->count || launch->time_ns != deck->launched_ns;
    if (is_first && deck->count >= MOST_CARDS)
        return;
    deck->launched_ns = launch->time_ns;
    deck->launches += is_first;
    deck->launch_start_ns = is_first ? span->start_ns : deck->launch_start_ns;
    add_time(deck, span->end_ns - span->start_ns, is_first);
    deck->cards[deck->count++] =
        (struct card){*charge, since(deck->launch_start_ns, span->start_ns), launch->size, is_first};
    deck->earlier.is_dated |= launch->follows_change;
    estimate(stratum);
}

// The n launches that share a deck have n² times the variance of one. Those of the earlier deck were off by
// about half of the change since, and where the time keeps changing one way, such errors add up.
double deck_next_doubt(const struct stratum *stratum)
{
    struct deck *deck = stratum->deck;
    struct history *earlier = &deck->earlier;
    earlier->drift_ns += deck->dealt ? 0 : (double)earlier->dealt * deck->change_ns / 2;
    double more = MAX(earlier->drift_ns * earlier->drift_ns - earlier->counted, 0);
    double mean_ns = (double)MAX(stratum->time_ns, 1);
    earlier->counted += more;
    return (more + (2.0 * (double)++deck->dealt - 1) * stratum->variance) / (mean_ns * mean_ns);
}
