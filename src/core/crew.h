// One piece of work on several threads at once.
#pragma once

#include <stddef.h>

// Calls `work` on at most `most` threads, this one among them, and returns when all are done. There are fewer
// if cores or threads are short, so `work` takes its tasks from a common counter.
void crew_run(size_t most, void *(*work)(void *), void *argument);
