// Whether a comparison is of like with like.
#pragma once

#include "analysis/analysis.h"

// The runs of one profile: at least one. They must outlive the comparison.
struct side {
    struct analysis *const *runs;
    size_t count;
};

// False if both have code of their own, and share no name of a function, file or program in it.
bool programs_are_related(const struct analysis *before, const struct analysis *after);

struct warning {
    const char *id, *text;
};

// A sheet of those. It takes over each text.
struct sheet warnings_new(void);
void warning_add(struct sheet *sheet, const char *id, char *text);

// A row for each reason to doubt it. `is_sound` is false if one of them is grave.
struct sheet likeness_sheet(const struct side sides[2], bool are_related, bool *is_sound);
