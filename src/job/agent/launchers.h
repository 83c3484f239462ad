// Hands a launcher that the job starts over to sonde, which makes its ranks a profile: see
// record/launch/ranks/script.h.
#pragma once

#include <stdbool.h>

// Before the program has run any code. Returns if it is no launcher, or must go on as it is.
void launchers_hand_over(char **environment);

// Whether this is the sonde that it was handed to, which is no part of the job.
bool launchers_is_go_between(void);
