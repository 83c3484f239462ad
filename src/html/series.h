// How a table's sums fell over time, so that the page can add them up for any stretch.
#pragma once

#include "analysis/bins.h"
#include "html/data.h"
#include "report/views.h"

struct series {
    struct profile *labels; // a set of strings: for each row, its parent's id, a space, and its JSON members
    struct table cells;
    const char *caveat; // or null
};

// Each fills an empty series for a view, whose sheet for the whole run is `whole`.
typedef void series_filler(struct series *series, const struct bins *bins, const struct view *view,
                           const struct sheet *whole);
series_filler series_of_tallies, series_of_regions, series_of_waits, series_of_gpu_spans;

// Writes nothing if there is too much to tell.
void put_series(struct page *page, series_filler *fill, const struct bins *bins, const struct view *view,
                const struct sheet *whole);
