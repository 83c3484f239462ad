// Acts on the agents' records. A job can write anything into the channel, so each is checked.
#pragma once

#include "collect/model.h"

void ingest_records(struct collector *collector, uint64_t now_ns);

// Puts what the agents could not do, since the last call, into the job's profile.
void ingest_notes(struct job *job);
