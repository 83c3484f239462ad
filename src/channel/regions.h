// What the tallies of regions hold.
//
// A region has an id within its image. A TALLY_REGION is made for each thread and core: its name is the
// region's, its key is from region_key, and its `region` is the id of the one around it. In a profile, its
// `region` is the row of the region itself.
#pragma once

#include <stdint.h>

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

// `cpu_number` is the core plus 1, or 0 for calls that began on one core and ended on another.
static inline uint64_t region_key(uint32_t id, uint32_t cpu_number)
{
    return (uint64_t)cpu_number << 32 | id;
}

static inline uint32_t region_key_cpu_number(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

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
