// The one screen that ends a run.
#pragma once

#include "analysis/analysis.h"
#include "output/report/page.h"

#include <stdio.h>

// `saved_path` is where the profile is, or null if it could not be kept.
void summary_print_after_run(const struct profile *profile, const char *saved_path, FILE *out);

void summary_print(struct page *page, const struct analysis *analysis);
