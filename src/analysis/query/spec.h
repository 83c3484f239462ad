// All that defines a table. Text, JSON, CSV, the page and `sonde diff` take their tables from the list in
// analysis/tables.c. analysis/code/events.c is a short example.
#pragma once

#include "analysis/analysis.h"

struct query;
struct item;

enum { LAYOUT_MAX_COLUMNS = 14, MOST_VIEWS_OF_TABLE = 3 };

struct layout {
    // The fields to show, in order. A stack goes on lines of its own below its row. A column with no
    // text in any row is left out.
    const char *keys[LAYOUT_MAX_COLUMNS];
    const char *heading; // stands for the first title, and the rows are indented below it
    bool is_bare;        // no titles; the rows are indented
};

// An option of `sonde report`.
struct view {
    const char *name, *help;
    struct layout layout;
    const char *if_empty;
    const char *limit_by; // text keeps the rows in which this is largest; if null, the first rows
    bool is_unlimited;    // unless the user asks

    // For an option that has a value, which is the query's argument.
    const char *value_name;
    const char *const *values; // all that it may be, with a null after them; or null
};

// How the page shows a table's first view.
struct page_spec {
    const char *tab, *title;  // a null tab leaves it off the page
    const char *more_keys[2]; // fields that the page needs but does not show as columns
    struct {
        int order;         // from 1; 0 leaves it out
        const char *title; // if it differs
        const char *by;    // a field, or a sum as "a+b": only the rows in which it is above 0, the largest
                           // first; or null
        bool (*matters)(const struct analysis *analysis, const struct sheet *sheet); // null if it always does
    } overview;

    // The title of a column with the lines that each row comes from in the chosen stretch; or null. It takes
    // the place of a field with that title. The lines are those of query_site, or else of the row's stacks.
    const char *sites;
    const char *related; // the view of a table whose rows lead here, and back, by the sites that they share
    uint32_t most_rows;  // if it differs from the page's usual limit

    // For a table that is of a peak: its rows at the peak of each bin, which is their field "step".
    struct sheet (*peaks)(const struct bins *bins);
};

// How `sonde diff` compares a table.
struct diff_spec {
    const char *key, *title; // a null key leaves it out
    uint16_t cell;           // the figure that is compared
    enum { MEASURE_CLOCK, MEASURE_SAMPLES, MEASURE_POLLS, MEASURE_BYTES, MEASURE_DRAWN_BYTES } measure;
    unsigned weight;   // its part of the chance of a false alarm; 2 suits most
    bool can_be_cause; // of a change in the wall time
    // Says what a row is known by in another run: see diff/item.h. If it is null, the first field does.
    void (*identify)(struct item *item, const void *row);
    bool is_coarse; // its rows hold those of other tables, so one alone says nothing, and theirs are better
                    // causes
};

struct table_spec {
    const char *key; // in the JSON report; null leaves it out
    const struct field *fields;
    uint32_t row_size, key_size; // see TYPED_ROWS

    // Gives the engine every fact of the selected threads and regions: see query.h.
    void (*emit)(struct query *query);
    // Fills in the cells of a row that no role does, after its sums and before its ratios. A sum or ratio
    // that it sets to NaN stays unknown. False drops the row. It may be null.
    bool (*describe)(struct query *query, void *row);
    int variant;       // for tables that share those functions, which find it in the query
    uint16_t order[2]; // as for sheet_order, with `compare`
    int (*compare)(const void *first, const void *second);

    // One of these stands for all that, in a table that is no sum of facts. It reads the analysis, which is
    // narrowed to the stretch, and the page has it for the whole run only.
    struct sheet (*build)(const struct analysis *analysis);
    struct error *(*build_for)(const struct analysis *analysis, const char *value, struct sheet *sheet);

    const struct table_spec *within; // the table whose JSON object has this one's key; or null
    bool is_single;                  // it has one row, which is an object in JSON
    bool has_counters;               // see regions/counters.h
    bool is_snapshot;                // it tells how things stood at the end: see threads/sightings.h
    bool is_shelved;                 // see shelf.h. The texts of its sheet last only as long as the analysis.

    struct view views[MOST_VIEWS_OF_TABLE];
    struct page_spec page;
    struct diff_spec diff;
};

// The struct's first member is `key`, which tells one row from another and has no padding.
#define TYPED_ROWS(row) .row_size = sizeof(struct row), .key_size = sizeof(((struct row *)0)->key)
