// What a line of a script searches, as its source shows it. The caller frees each result.
#pragma once

#include "analysis/analysis.h"

// The name after `in` on a frame's line of Python; or null. The line must call nothing, and the name must be
// given a list that may be long, before the loop.
char *list_searched_at(const struct analysis *analysis, const struct frame *frame);

// The column, if the query on or near a frame's line starts its WHERE with `column =` and has no OR; or null.
// Any other test may gain nothing from an index, or may read an index in order already.
char *column_searched_at(const struct analysis *analysis, const struct frame *frame);
