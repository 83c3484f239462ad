// What can be measured on this machine, and how to get the rest. It changes nothing.
#pragma once

#include "record/doctor/answer.h"

// A check that takes longer than `limit_s` is given up, and says so.
void doctor_examine(uint32_t limit_s, struct answer *answer);

// In place of that: each counter of a list that is known to parse, and how it is encoded.
void doctor_examine_counters(const char *list, uint32_t limit_s, struct answer *answer);
