// A series, with the roles by which web/page/series.js makes rows of it.
#pragma once

#include "analysis/query/query.h"
#include "output/html/data.h"

// Begins the member "series" and leaves it open; or else writes "lack", and returns false. It has the
// measures that the fields of `shown` need, which are some of those of `whole`.
bool put_series_start(struct page *page, const struct series *series, const struct sheet *whole,
                      const struct sheet *shown);
