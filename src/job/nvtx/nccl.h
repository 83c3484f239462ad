// NCCL pushes a range for each of its calls, with the size of the message as its payload.
#pragma once

#include "hardware/nvidia/nvtx.h"

void nccl_learn_schema(const struct nvtx_schema *schema);

// It counts those that communicate.
void nccl_count(const char *function, const struct nvtx_event *event);
