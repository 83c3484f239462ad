// What the tallies of regions hold.
//
// A region has an id within its image. A TALLY_REGION is made for each thread and core: its name is the
// region's, its key is from region_key, and its `region` is the id of the one around it. In a profile, its
// `region` is the row of the region itself.
#pragma once

#include <math.h>
#include <stdint.h>

// Of a thread's further regions, only the totals are saved.
enum { NAMES_SAVED_BY_SLICE = 64 };

// A call is *outermost* unless the same region is open around it. Times are of calls that have ended.
enum region_counter {
    REGION_CALLS, // outermost, as are the next four
    REGION_TIME,
    REGION_SHORTEST,
    REGION_LONGEST,
    REGION_OPEN,       // the call that has yet to end; only in a thread's first tally of the region
    REGION_INNER_TIME, // of the calls directly inside; likewise
    REGION_RECURSIVE_CALLS,
    REGION_RECURSIVE_TIME,
    REGION_COUNTERS
};

#define REGION_FORMS "stmmotst"

// Any number of those tallies, added up.
struct region_times {
    double calls, total, self;                          // of all calls
    double ended_calls, ended_total, shortest, longest; // of the outermost that have ended
};

// Leaves REGION_OPEN to the caller. `unit` is what one count of a time is worth.
static inline void region_times_add(struct region_times *sum, const uint64_t of[REGION_COUNTERS], double unit)
{
    double shortest = (double)of[REGION_SHORTEST] * unit, longest = (double)of[REGION_LONGEST] * unit;
    if (of[REGION_CALLS] && (!sum->ended_calls || shortest < sum->shortest))
        sum->shortest = shortest;
    if (longest > sum->longest)
        sum->longest = longest;
    sum->ended_calls += (double)of[REGION_CALLS];
    sum->ended_total += (double)of[REGION_TIME] * unit;
    sum->calls += (double)of[REGION_CALLS] + (double)of[REGION_RECURSIVE_CALLS];
    sum->total += (double)of[REGION_TIME] * unit;
    sum->self +=
        ((double)of[REGION_TIME] + (double)of[REGION_RECURSIVE_TIME] - (double)of[REGION_INNER_TIME]) * unit;
}

static inline double region_self(const struct region_times *sum)
{
    return sum->self < 0 ? 0 : sum->self;
}

static inline double region_shortest(const struct region_times *sum)
{
    return sum->ended_calls ? sum->shortest : NAN;
}

static inline double region_mean(const struct region_times *sum)
{
    return sum->ended_calls ? sum->ended_total / sum->ended_calls : NAN;
}

static inline double region_longest(const struct region_times *sum)
{
    return sum->ended_calls ? sum->longest : NAN;
}

// `cpu_number` is the core plus 1, or 0 for calls that began on one core and ended on another.
static inline uint64_t region_key(uint32_t id, uint32_t cpu_number)
{
    return (uint64_t)cpu_number << 32 | id;
}

static inline uint32_t region_key_cpu_number(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

// A TALLY_EVENTS has one set of counters for the TALLY_REGION with the same key. Its name is their labels,
// with newlines between, and its `region` is the one counted. A TALLY_RUN_EVENTS is the same for a whole rank
// on one core, and its thread is any of the rank's.
enum events_counter {
    EVENTS_CALLS,
    EVENTS_ENABLED_NS,
    EVENTS_RUNNING_NS, // less, if other sets took turns with it
    EVENTS_FIRST
};

// A TALLY_UNCOUNTED counts nothing. Its name is a label, and its key an enum counter_problem.

// The key of a TALLY_MISTAKE, whose name is the one that the program gave, and whose one counter says how
// often.
enum region_mistake {
    MISTAKE_NONE,
    MISTAKE_NOT_BEGUN,
    MISTAKE_CROSSED,
    MISTAKE_NOT_ENDED,
    MISTAKE_NO_NAME,
    MISTAKE_LONG_NAME,
    MISTAKE_TOO_MANY,
    MISTAKE_TOO_DEEP,
    MISTAKE_COUNTERS_CLOSED,
    MISTAKE_KINDS
};

// What was done wrong and what came of it, to follow the name.
static inline const char *region_mistake_text(uint64_t mistake)
{
    static const char *const texts[MISTAKE_KINDS] = {
        [MISTAKE_NONE] = "was misused",
        [MISTAKE_NOT_BEGUN] = "was ended but not begun in that thread; the end was ignored",
        [MISTAKE_CROSSED] = "was still open when a region around it ended, and was ended with it",
        [MISTAKE_NOT_ENDED] = "was still open at exit, and is counted up to then",
        [MISTAKE_NO_NAME] = "stands for a null or empty name",
        [MISTAKE_LONG_NAME] = "had a name of more than 255 bytes, which was shortened",
        [MISTAKE_TOO_MANY] = "stands for the names after a thread's first 10,000",
        [MISTAKE_TOO_DEEP] = "had more than 65,535 regions open around a call, which was not counted",
        [MISTAKE_COUNTERS_CLOSED] = "lacks some counts: the program closed the counters' descriptors",
    };
    return texts[mistake < MISTAKE_KINDS ? mistake : MISTAKE_NONE];
}
