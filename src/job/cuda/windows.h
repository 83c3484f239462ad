// Turns CUPTI on and off between launches: as the schedule asks, and where that is safe.
#pragma once

#include "job/cuda/launch.h"

// Around each call that gives work. The first has its time and stratum, and settles `is_skipped` and
// `window`. After a wait the device is likely to be idle.
void windows_enter(struct launch *launch, bool follows_wait);
void windows_leave(const struct launch *launch, bool has_succeeded);

// While a graph is captured, launches may give no work.
void windows_count_captures(int change);

void windows_count_migrations(void);
void windows_forget_contexts(void);

void windows_trace_all(void);
bool windows_are_used(void);

// Work has come from a call that passed no wrapper, and so would be lost between windows.
void windows_notice_stray(void);
