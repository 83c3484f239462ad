// From the sums of TALLY_EVENTS to the figures that a user sees: scaled counts, and ratios.
#pragma once

#include "channel/regions.h"
#include "hardware/counters/plan.h"

// Tallies with the same labels, added up.
struct set_sum {
    const char *labels; // with newlines between
    double of[EVENTS_FIRST + SET_MAX_EVENTS];
};

struct counter_figure {
    double value;              // NaN if it is not known
    double counted_share;      // of the time; below 1, the value is an estimate
    const struct set_sum *set; // that it is from; or null
};

// Where a counter is in a set's `of`; 0 if the set lacks it.
size_t set_place(const struct set_sum *sum, const char *label);

// `calls` is how many there were to count, of which the sums may cover fewer.
struct counter_figure figure_of_counter(const struct set_sum *sums, size_t count, double calls,
                                        const char *label);

enum counter_unit { UNIT_COUNT, UNIT_SECONDS, UNIT_RATIO, UNIT_PERCENT };

enum { MOST_LABELS = 2 * PLAN_MAX_COUNTERS };

// The columns of a table: counters, each followed by the formulas that it completes.
struct labels {
    size_t count;
    struct {
        char text[LABEL_BYTES];
        enum counter_unit unit;
    } items[MOST_LABELS];
};

// Adds those of the lines that are new.
void labels_add(struct labels *labels, const char *lines);
