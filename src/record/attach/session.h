// Records running processes for a while. As in a run, the collector is a process of its own.
#pragma once

#include "record/attach/target.h"
#include "record/launch/launch.h"

// It is called ten times a second, with the time since the start.
typedef void progress_function(const struct attach_options *options, uint64_t elapsed_ns);

// Ends when the time is up, when all the targets have ended, or at session_is_interrupted. `progress` may be
// null. It blocks every signal.
void session_record(const target_list *targets, const struct attach_options *options,
                    progress_function *progress, struct launch_result *result);

// Waits up to `patience_ns` for Ctrl-C or its like, which must be blocked.
bool session_is_interrupted(uint64_t patience_ns);
