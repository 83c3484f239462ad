// Acts on the agents' records. A job can write anything into the channel, so each is checked.
#pragma once

#include "record/collect/model.h"

void ingest_records(struct collector *collector, uint64_t now_ns);
