// The lines that a table's rows come from, as web/page/sites.js reads them.
#pragma once

#include "analysis/query/series.h"
#include "output/html/rows.h"

// The member "sites", if the series has any.
void put_sites(struct page *page, struct texts *texts, const struct series *series);
