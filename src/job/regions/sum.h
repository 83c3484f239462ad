// Figures of ended calls, added up over threads, for a program that reads or prints them itself.
#pragma once

#include "hardware/counters/figures.h"
#include "job/regions/counting.h"
#include "job/regions/tree.h"

struct sum {
    const struct counting *counting; // or null
    struct region_times times;       // in seconds
    double tick_s;
    uint64_t now_ticks;
    struct set_sum sets[PLAN_MAX_COUNTERS];
};

void sum_clear(struct sum *sum);
void sum_add(struct sum *sum, const struct account *account);

// How long the region's open call had lasted when the sum was cleared; 0 if it has none.
double sum_open_s(const struct sum *sum, const struct node *node);

// Those of its figures that are not counters.
extern const char *const sum_time_labels[6];

// Null if nothing is counted; otherwise, free it.
struct labels *sum_counter_labels(void);

// Takes either kind of label.
struct counter_figure sum_figure(const struct sum *sum, const char *label);
