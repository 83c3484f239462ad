// The figures behind the page's charts.
#pragma once

#include "findings/wall_split.h"
#include "html/data.h"

// What a run's charts are made from. Samples and counts have `fine` bins, which are `bins` or else just one.
struct charted {
    const struct bins *bins, *fine;
    const struct wall_split *splits; // in the fine bins
};

// timelines.c
void put_timelines(struct page *page, const struct charted *charted);

// ranks.c. They write nothing for a job of one rank, or with no messages.
void put_heat_maps(struct page *page, const struct charted *charted);
void put_matrix(struct page *page, const struct analysis *analysis);
