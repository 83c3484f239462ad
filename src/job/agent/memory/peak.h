// A peak ends when memory is freed, or with the process. Many last less than the time between two polls.
#pragma once

#include "channel/records.h"

// Tells the collector what the blocks hold, if the process is well above the last peak that it told of.
void peak_check(void);

// The child of a fork tells of none, since it cannot see which pages it shares.
void peak_after_fork(void);

// For a sample of the calling thread.
struct touch_counts peak_count_touches(void);
