// The parts of a set's summary, in their order. A row limit of 0 is the usual one.
#pragma once

#include "output/report/set.h"

void set_print_spreads(struct page *page, const struct set *set);
void set_print_failures(struct page *page, const struct set *set, size_t row_limit);
void set_print_outliers(struct page *page, const struct set *set, size_t row_limit);
void set_print_requests(struct page *page, const struct set *set);
void set_print_sums(struct page *page, const struct set *set, size_t row_limit);
void set_print_findings(struct page *page, const struct set *set, size_t most, bool is_summary);
void set_print_estimate(struct page *page, const struct set *set);

static inline const struct set_overview *overview_of(const struct set *set)
{
    return SHEET_ROWS(set_overview, &set->overview);
}

static inline void print_heading_of_part(struct page *page, const char *heading)
{
    page_end_line(page);
    page_say(page, STYLE_HEADING, "%s", heading);
}

// A script must get it whole, so it is never wrapped.
static inline void print_for_script(struct page *page, const char *before, const char *text)
{
    page_put(page, STYLE_PLAIN, before);
    page_put(page, STYLE_PLAIN, text);
    page_end_line(page);
}
