// Where threads were blocked, the longest wait first.
//
// Most waiting is harmless: a pool with no work, or a parent whose children are busy. So beside its
// `time_s` a wait has a `delay_s`, the part that held the job up. Waits for a disk or a mutex always do.
// The others share the time in which the job kept no core busy, and the likelier causes take theirs first.
#pragma once

#include "analysis/analysis.h"

struct sheet waits_sheet(const struct analysis *analysis);       // by the user's own line
struct sheet wait_stacks_sheet(const struct analysis *analysis); // by whole stack
