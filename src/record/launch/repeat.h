// Runs a command several times, so that a comparison can see the noise between runs.
#pragma once

#include "record/launch/launch.h"

// As launch_run, with the first run's profile as the result. It stops at a run that fails, and the result
// then has that run's status and profile.
struct error *repeat_run(const struct launch_options *options, char **command, struct launch_result *result,
                         int *status);
