// What changed between two profiles, each of one run or of several, with error bars.
#pragma once

#include "analysis/diff/likeness.h"
#include "analysis/diff/topics.h"

struct comparison {
    // One row: the speed-up with its range and verdict, and the topic and row that explain most of it.
    struct sheet outcome;

    // A row for each thing in either profile, with its means, their difference, the bar and the verdict.
    // Changes outside the noise come first, and then the larger. Of unrelated programs, only totals.
    struct sheet tables[TOPIC_COUNT];

    // Reasons to doubt that like is compared with like.
    struct sheet warnings;

    bool is_sound; // the programs are related, and every run is whole and ended as the others did
};

struct comparison comparison_new(const struct side sides[2]);
void comparison_free(struct comparison *comparison);

// The fields of every table, which the memory's keys name in bytes and the others' in seconds.
enum change_field {
    CHANGE_NAME,
    CHANGE_FILE,
    CHANGE_LINE,
    CHANGE_SOURCE,
    CHANGE_BEFORE,
    CHANGE_AFTER,
    CHANGE_DIFFERENCE,
    CHANGE_BAR,
    CHANGE_PERCENT,
    CHANGE_IS_REAL, // it is outside the noise
    CHANGE_VERDICT, // "more", "less", "new", "gone" or "noise"
    CHANGE_FIELDS
};
