// --sample-on, on the supervisor's side: it only chooses the event, which the agent opens for each thread.
#pragma once

#include "channel/channel.h"
#include "record/launch/launch.h"

// An error if the event is unknown, or cannot be sampled on without harm.
struct error *sample_on_check(const char *name);

// Leaves `sampled` empty if there is none to sample on.
void sample_on_describe(const struct launch_options *options, struct sampled_event *sampled);
