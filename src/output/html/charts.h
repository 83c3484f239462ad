// The figures behind the page's charts.
#pragma once

#include "analysis/job/wall_split.h"
#include "output/html/data.h"

// What a run's charts are made from. Samples and counts have `steps`, which are `bins`, or in a folded
// profile fewer.
struct charted {
    const struct bins *bins, *steps;
    const struct wall_split *splits; // by step
};

// timelines.c
void put_timelines(struct page *page, const struct charted *charted);

// ranks.c. It writes nothing for a job of one rank.
void put_heat_maps(struct page *page, const struct charted *charted);

// matrix.c. It writes nothing for a job with no messages.
void put_matrix(struct page *page, const struct bins *steps);
