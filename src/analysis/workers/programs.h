// The job by program, for pipelines and workflows. It needs no agent, so static programs are in it too.
#pragma once

#include "analysis/query/spec.h"

struct program_row {
    uint64_t key; // as in struct relative
    const char *name, *script;
    const char *label; // both of those
    double runs, failed;
    double cpu_s, cpu_percent;
    double peak_bytes; // of its largest process
    double read_bytes, written_bytes;
    double awaited_s;    // see stages.h
    const char *failure; // how the first that failed ended
};

extern const struct table_spec programs_table;

// Whether the table says more than the job's totals do.
bool programs_are_several(const struct analysis *analysis, const struct sheet *programs);
