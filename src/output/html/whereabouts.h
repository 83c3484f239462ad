// Where the threads and ranks were in each bin, for the tables of where they were last seen.
#pragma once

#include "analysis/job/bins.h"
#include "output/html/rows.h"

// Each writes the member "moments": rows that have a "step" and the keys of the view, or else "lack".
void put_thread_moments(struct page *page, struct texts *texts, const struct bins *bins);
void put_rank_moments(struct page *page, struct texts *texts, const struct bins *bins);
