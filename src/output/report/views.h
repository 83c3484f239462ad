// The tables that `sonde report` can show in place of the summary.
#pragma once

#include "analysis/analysis.h"
#include "output/report/text.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

struct view {
    const char *name; // of its option; null ends the table
    const char *help;
    struct sheet (*build)(const struct analysis *analysis);
    struct layout layout;
    const char *if_empty;
    const char *limit_by; // text keeps the rows in which this is largest; if null, the first rows
    bool is_unlimited;    // unless the user asks
    bool has_counters;    // see report/counters.h

    // In place of `build`, for a view whose option has a value.
    const char *value_name;
    const char *const *values; // all that it may be, with a null after them; or null
    struct error *(*build_for)(const struct analysis *analysis, const char *value, struct sheet *sheet);

    // In place of `layout`, for a view whose text is no table.
    void (*print_prose)(struct page *page, const struct analysis *analysis, size_t row_limit);

    // After the text's table: why rows may be missing or too low.
    bool (*print_gaps)(struct page *page, const struct analysis *analysis);
};

enum { VIEWS_MAX = 48 };
extern const struct view views[VIEWS_MAX];

struct view_request {
    const struct view *view;
    const char *value;
    enum format format;
    size_t row_limit; // for text; 0 for the view's own
};

// For a sheet that the view did not build. Only text needs a view at all.
void view_print_sheet(struct page *page, const struct view_request *request, struct sheet *sheet);

struct error *view_print(struct page *page, const struct analysis *analysis,
                         const struct view_request *request);
