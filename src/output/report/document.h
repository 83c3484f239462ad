// The whole report as one JSON object. Scripts depend on its names: see docs/json.md.
#pragma once

#include "analysis/query/spec.h"
#include "output/report/page.h"

void document_print(struct page *page, const struct analysis *analysis);

// Its first members, which are the job's own, and then one more member with a comma before it.
void document_put_job(struct page *page, const struct analysis *analysis);
void document_put_table(struct page *page, const struct analysis *analysis, const struct table_spec *table);
