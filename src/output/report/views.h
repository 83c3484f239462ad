// The tables that `sonde report` can show in place of the summary.
#pragma once

#include "output/report/text.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

struct listed_view {
    const struct view *view; // null ends the list
    const struct table_spec *table;
};

enum { VIEWS_MAX = 96 };

// Those of all the tables.
const struct listed_view *views_list(void);

struct view_request {
    const struct view *view;
    const struct table_spec *table; // null for a sheet that is of no profile
    const char *value;
    enum format format;
    size_t row_limit; // for text; 0 for the view's own
};

// For a sheet that the view did not build. Only text needs a view at all.
void view_print_sheet(struct page *page, const struct view_request *request, struct sheet *sheet);

struct error *view_print(struct page *page, const struct analysis *analysis,
                         const struct view_request *request);
