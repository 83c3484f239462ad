// The supervisor's last exchange with the collector, at `socket`, once the job has ended.
#pragma once

#include "record/collect/protocol.h"
#include "record/launch/launch.h"
#include "record/launch/ranks/placement.h"

// A rank that was relayed to leaves that to the sonde before the launcher.
static inline bool wants_summary(const struct launch_options *options)
{
    return !options->is_quiet && !options->relayed;
}

// Finds the launches that a script made, and names the longest to the collector. It comes before the profile.
void fetch_launches(const struct launch_options *options, int ledger, int socket,
                    struct script_launches *launches);

// Tells how the job ended, and waits for the profile to be whole. Fills in the result's folder, whether it
// speaks, and the profile if that is wanted.
struct error *fetch_profile(const struct launch_options *options, const struct placement *place, int socket,
                            int printer, const struct outcome *outcome, struct launch_result *result);
