// What is worth trying next, by the rules in findings.c.
#pragma once

#include "analysis/analysis.h"
#include "analysis/sheet.h"

// id, text, seconds, file, line and advice; the most seconds first. The seconds are those of the wall time
// that are at stake, and are unknown for a finding that is not about time.
struct sheet findings_sheet(const struct analysis *analysis);

// Why an empty list would be no sign of health, as in "the run was too short to judge"; or null.
const char *findings_withheld(const struct analysis *analysis);
