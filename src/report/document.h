// The whole report as one JSON object. Scripts depend on its names: see docs/json.md.
#pragma once

#include "analysis/analysis.h"
#include "report/page.h"

void document_print(struct page *page, const struct analysis *analysis);
