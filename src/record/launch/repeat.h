// Runs a command several times, so that a comparison can see the noise between runs.
#pragma once

#include "record/launch/launch.h"
#include "record/launch/spawn.h"

#include <sys/types.h>

// Runs one command after another, each with the same input and signals.
struct repeater {
    struct handover *handover;
    struct inherited_signals inherited;
    off_t input_start;
};

// Its texts last until the next run.
struct repetition {
    int wait_status;
    int interruption;    // as from supervise_job
    const char *folder;  // empty if there is no profile
    const char *trouble; // with the profile; or null
};

// It blocks every signal. `option` is how the user asked for the runs, for messages.
struct error *repeater_open(const char *option, struct repeater *repeater);
void repeater_close(struct repeater *repeater);

// An error means that the command did not run. It sets `status` if a shell has one for that.
struct error *repeater_run(struct repeater *repeater, const struct launch_options *options, char **command,
                           struct repetition *run, int *status);

// As launch_run, with the first run's profile as the result. It stops at a run that fails, and the result
// then has that run's status and profile.
struct error *repeat_run(const struct launch_options *options, char **command, struct launch_result *result,
                         int *status);
