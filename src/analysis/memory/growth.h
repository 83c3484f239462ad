// Finds the lines whose memory kept growing until the job ended.
#pragma once

#include "analysis/memory/lines.h"

struct growth_span growth_span_of_host(const struct analysis *analysis);

// Sets `growth_bytes_per_s` in `rows`, a table of struct memory_row. `row_of` gives a holding's, or null.
void growth_find(const struct analysis *analysis, const struct memory_peak *peak, struct growth_span span,
                 struct table *rows,
                 struct memory_row *(*row_of)(void *context, const struct holding *holding), void *context);
