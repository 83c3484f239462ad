// The one screen that ends a run.
#pragma once

#include "analysis/analysis.h"
#include "output/report/page.h"

#include <stdio.h>

// `saved_path` is where the profile is, or null if it could not be kept.
void summary_print_after_run(const struct profile *profile, const char *saved_path, FILE *out);

void summary_print(struct page *page, const struct analysis *analysis);

// Its warnings and alarms, with those of the sections that it has no room for. The caller frees them.
warning_list summary_warnings(const struct page *like, const struct analysis *analysis);
