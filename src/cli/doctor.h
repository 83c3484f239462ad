// The checks of `sonde doctor`. Each has a line in doctor.c.
#pragma once

#include "analysis/sheet.h"
#include "core/error.h"

// Adds a row to the answer. `detail` is from the heap, or null; `remedy` may be null.
void doctor_say(struct sheet *answer, const char *what, bool works, char *detail, const char *remedy);

// doctor_counters.c
void check_perf_events(struct sheet *answer);
void check_counter_libraries(struct sheet *answer);
void check_counter_groups(struct sheet *answer);

// In place of the checks: each counter of the list, and how it is encoded.
struct error *check_counters(const char *text, struct sheet *answer);
