// A set of runs, as text or JSON.
#pragma once

#include "analysis/sets/set.h"
#include "output/report/views.h"

// With no view, the summary, the whole of it as JSON, or the runs as CSV. A view is one that sums_sheet has.
void set_print(struct page *page, const struct set *set, const struct view_request *request);

// The summary's sentences without its tables, in paragraphs that each start with a heading.
void set_print_verdict(struct page *page, const struct set *set);

// A row limit of 0 is the usual one.
void set_print_omissions(struct page *page, const struct set *set, size_t row_limit);
