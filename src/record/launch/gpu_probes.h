#pragma once

#include "record/launch/environment.h"
#include "record/launch/ranks/placement.h"

// Names our probes to the CUDA driver and to NVTX, each of which loads its own if the job ever uses it.
// Either has room for one tool, so another tool's is left there. Another sonde's is replaced, or taken out.
// `trace` is the value of --gpu-trace, or null for no probes.
struct error *gpu_probes_offer(struct environment *environment, const struct placement *place,
                               const char *trace);

// The tool of NVIDIA's that has started sonde and cannot live with it, or null. These follow each process
// below them, and crash or end the job over the collector's.
const char *gpu_tool_around(void);
