// What is worth trying next, by the rules in findings.c.
#pragma once

#include "analysis/query/spec.h"

struct finding_row {
    const char *id, *text;
    double seconds; // of the wall time, that are at stake; unknown for a finding that is not about time
    const char *file;
    double line;
    const char *advice;
};

// The most seconds first.
extern const struct table_spec findings_table;

// Why an empty list would be no sign of health, as in "the run was too short to judge"; or null.
const char *findings_withheld(const struct analysis *analysis);
