// What one process's CUDA probe reports, and the timeline that is made of it.
#pragma once

#include "record/collect/gpu/model.h"

void gpu_trace_poll(struct gpu_trace *trace, uint64_t now_ns);

// With `is_last`, it frees the trace.
void gpu_trace_end_slice(struct gpu_trace *trace, uint64_t now_ns, bool is_last);
