// What a study's figures say, in words.
#pragma once

#include "analysis/scaling/study.h"

// One row of struct study_outcome. The study has points.
struct sheet study_conclude(const struct study *study);

// A row of struct warning for each reason to doubt the figures, and for each trial that is left out.
struct sheet study_doubt(const struct study *study, const struct scale_trial *trials, size_t count);
