// Which runs of a set are of one program.
#pragma once

#include "analysis/sets/run.h"

// Gives WHY_UNRELATED to all but the program that has most runs, or of two such the one with more CPU time.
void kinship_leave_out_others(const run_list *runs, struct run_texts *texts);
