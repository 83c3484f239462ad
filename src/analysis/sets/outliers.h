// The runs of a set that stand out, and why.
#pragma once

#include "analysis/sets/run.h"

// Gives a cause to those that succeeded and stand out, and sets `needs_more` of all. If a host is slow,
// `job_s` becomes what each would take there.
void outliers_find(const run_list *runs, struct run_texts *texts);

// Whether a run that stands out has notably more of a figure than is usual.
bool outlier_has_more(const struct run_row *run, enum measured figure);
