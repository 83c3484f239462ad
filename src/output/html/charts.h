// The figures behind the page's charts.
#pragma once

#include "analysis/query/bins.h"
#include "output/html/rows.h"

// The timelines, and for several ranks the heat maps.
void put_charts(struct page *page, const struct bins *steps);

// matrix.c. It writes nothing for a job with no messages.
void put_matrix(struct page *page, const struct bins *steps);

// memory.c. It writes nothing for a job whose memory was not weighed.
void put_memory(struct page *page, struct texts *texts, const struct analysis *analysis);
