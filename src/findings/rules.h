// The rules. Each has a line in the table in findings.c, and a row in docs/findings.md.
#pragma once

#include "core/alloc.h"
#include "findings/evidence.h"
#include "report/figures.h"

struct finding {
    char *text, *advice; // whole sentences, from the heap: what was measured, and what to try
    double seconds;
    const char *file; // a string of the profile
    double line;
};

// Fills in the finding only if it returns true.
typedef bool judge(struct evidence *evidence, struct finding *finding);

// library_rules.c
judge judge_reference_blas, judge_allocator_heavy, judge_copy_heavy;

static inline void finding_at_frame(struct finding *finding, const struct evidence *evidence, uint32_t id)
{
    const struct profile *profile = evidence->analysis->profile;
    const struct frame *frame = profile_frame(profile, id);
    finding->file = cell_file(profile, frame->file).text;
    finding->line = cell_nonzero(frame->line).number;
}

static inline void finding_at_row(struct finding *finding, const struct sheet *sheet, size_t row)
{
    finding->file = sheet_text(sheet, row, "file");
    finding->line = sheet_number(sheet, row, "line");
}
