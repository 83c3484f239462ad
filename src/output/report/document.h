// The whole report as one JSON object. Scripts depend on its names: see docs/json.md.
#pragma once

#include "analysis/analysis.h"
#include "output/report/page.h"

void document_print(struct page *page, const struct analysis *analysis);

// The value of one of its keys, which must exist.
void document_put_part(struct page *page, const struct analysis *analysis, const char *key);
