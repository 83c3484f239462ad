// A scaling study, as text, JSON or CSV.
#pragma once

#include "analysis/scaling/study.h"
#include "output/report/views.h"

// The study has points. `row_limit` is for the lines and functions in text; with 0, those that matter are
// shown.
void scaling_print(struct page *page, const struct study *study, enum format format, size_t row_limit);

// On stderr, for a format that has no place for them.
void scaling_tell_warnings(const struct study *study);
