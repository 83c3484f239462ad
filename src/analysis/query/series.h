// A table's facts, added up by step, from which the page gets the figures of any stretch.
#pragma once

#include "analysis/query/bins.h"
#include "analysis/site.h"

// What is known of one cell of the rows.
struct measure {
    uint16_t cell; // as CELL gives it
    bool is_peak;
    VEC(double) values; // by entry; those past its end have nothing
};

// A row that has facts in some steps.
struct series_entry {
    uint32_t first_step, row;
};

// One of the sites that a row's figures come from.
struct row_site {
    uint32_t row;
    struct site site;
};

struct series {
    const struct bins *steps;
    uint32_t grain; // steps that share an entry, which grow in number to keep the entries few
    struct table entries;
    VEC(struct measure) measures;
    double *wholes;     // by step, what shares are of
    double *vaguest_us; // by the edge before a step, the longest time over which a fact was spread across it
    uint32_t *rows_of_stacks;  // for ROLE_SELF and ROLE_TOTAL; or null
    const char *caveat, *lack; // as in a sheet

    struct table sites;        // of struct row_site
    struct series *site_times; // whose rows are those, with one measure; or null
};

#define NO_ROW UINT32_MAX

struct series series_new(const struct bins *steps);
void series_free(struct series *series);

// A sum is shared among the steps that it overlaps, and a peak holds in them all.
void series_add(struct series *series, uint32_t row, uint16_t cell, bool is_peak, struct when when,
                double amount);

// The index of a row's site in `sites`, which is its row in `site_times`.
uint32_t series_site(struct series *series, struct row_site site);

// An entry with nothing has a sum of 0, and a peak of NaN.
static inline double measure_value(const struct measure *measure, size_t entry)
{
    return entry < measure->values.count ? measure->values.items[entry] : measure->is_peak ? NAN : 0;
}
