// How a table's figures fell over time, so that the page can add them up for any stretch.
#pragma once

#include "analysis/job/bins.h"
#include "output/html/data.h"

// The page holds only so many of a table's rows.
enum { MOST_TABLE_ROWS = 10000 };
#define NO_ROW UINT32_MAX

// A column, or what one is worked out from. In a stretch, its values are added up unless it is a peak.
struct measure {
    const char *key;
    enum field_type type;
    bool is_peak;
};

// A column that is `scale` times one measure over another, or over the `wholes` if that is null.
struct quotient {
    const char *key, *dividend, *divisor;
    double scale;
};

struct series {
    const struct bins *bins;
    VEC(struct measure) measures; // all come before the first value
    VEC(struct quotient) quotients;
    double *wholes;     // by bin, what shares are of; or null
    const char *caveat; // for the reader; or null
    const char *lack;   // why it cannot be told at all; or null
    double *vaguest_us; // by the edge before a bin, the longest time over which a value was spread across it

    uint32_t grain; // bins that share a cell, which grow in number to keep the cells few
    struct table cells;
    VEC(double) values; // by cell, and then by measure
};

struct series series_new(const struct bins *bins);
void series_free(struct series *series);

// `measures` ends with a null key.
void series_measure(struct series *series, const struct measure *measures);

// Both ignore NO_ROW and NaN. The second shares a sum out evenly over some time on the bins' clock.
void series_add(struct series *series, uint32_t bin, uint32_t row, size_t measure, double value);
void series_spread(struct series *series, double start_us, double end_us, uint32_t row, size_t measure,
                   double value);

// Notes that all that is known of a value's time is this, unless that is about as sharp as the bins.
void series_note_spread(struct series *series, double start_us, double end_us);

// Writes the member "series", or else "lack".
void put_series(struct page *page, const struct series *series);
