// Reads the counters that probes keep in the channel, and saves how they change.
#pragma once

#include "channel/records.h"

struct live_process;

// `live` is where the record lies in the channel.
void tallies_add(struct live_process *process, const struct tally_record *record, const void *live);

// Writes what has changed. `is_last`: the process has ended, and its tallies are then forgotten.
void tallies_write(struct live_process *process, uint64_t now_ns, bool is_last);

struct space;

// The stack of a probe's call site, without the frames of our own libraries in which it starts.
uint32_t call_site_define(struct space *space, const uint64_t *frames, size_t count);
