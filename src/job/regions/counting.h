// The counters that the process has chosen.
#pragma once

#include "hardware/counters/set.h"

struct counting {
    struct plan plan;
    size_t set_count;
    struct counter_set sets[]; // those that take longest to read come first
};

// Chooses those of COUNTERS_VARIABLE and `more`, which may be null. Says why not in `message`.
bool counting_choose(const char *more, char message[PLAN_MESSAGE_BYTES]);

// Chooses the variable's if none are chosen yet. Null if there are none.
const struct counting *counting_get(void);

// What was wrong with the variable, or "".
const char *counting_complaint(void);

// Tells the user that a counter has no values, in some threads or in all.
void counting_lacks(const struct counter *counter, enum counter_problem problem);

// The last problem that it has had.
enum counter_problem counting_problem(const struct counter *counter);

void counting_after_fork(void);
