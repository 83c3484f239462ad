// What the threads that launch work were doing while their GPUs had none, between the first work and the
// last.
#pragma once

#include "record/collect/gpu/model.h"

// At each poll: a blocked thread takes no samples.
void gpu_idle_look(struct gpu_trace *trace, struct live_process *process, uint64_t now_ns);

// Judges what was seen before this, as far as the work is known. It must come before the devices settle.
void gpu_idle_settle(struct gpu_trace *trace, uint64_t until_ns);

void gpu_idle_write(struct gpu_trace *trace, uint64_t now_us, bool is_last);
