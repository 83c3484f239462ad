// The ranks, grouped by where their leading threads are, or last were.
#pragma once

#include "analysis/analysis.h"

// The largest group first.
struct sheet rank_places_sheet(const struct analysis *analysis);
