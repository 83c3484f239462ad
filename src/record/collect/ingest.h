// Acts on the agents' records. A job can write anything into the channel, so each is checked.
#pragma once

#include "channel/reader.h"
#include "record/collect/sampling.h"

// How agents with these settings sample.
struct sampling ingest_sampling(const struct channel_settings *settings);

// Takes over the channel, which may have no memory, and makes it the source of the job's samples.
void ingest_open(struct job *job, struct channel_reader *channel);

// Takes back the blocks of processes that have been swept away.
void ingest_reclaim(struct job *job);
