// How much to ask Slurm for, from what a run used.
#pragma once

#include "analysis/findings/evidence.h"

// For each rank.
double cores_needed(struct evidence *evidence);

// NaN for a plain command on several tasks' cores, which may have started those tasks itself.
double cores_to_ask_for(const struct evidence *evidence, const struct allocation *asked, double cores);

// With a margin, and rounded up.
double mib_to_ask_for(double peak_bytes);
double minutes_to_ask_for(double wall_s);
