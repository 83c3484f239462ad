// Who holds each device's memory, for each rank.
#pragma once

#include "record/collect/gpu/model.h"

void gpu_holdings_receive(struct gpu_trace *trace, const struct gpu_record *record, size_t size);

// Its process has ended, and holds nothing more.
void gpu_holdings_end_trace(struct gpu_trace *trace);

void gpu_holdings_end_slice(struct job *job, uint64_t now_ns, bool is_last);
