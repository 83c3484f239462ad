// The process beside the job that takes its samples, polls /proc and writes the profile.
#pragma once

#include "record/collect/protocol.h"
#include "record/collect/sampling.h"

struct channel_settings;

// `own_directories` is as for path_is_own.
struct collector *collector_new(struct sampling sampling, const struct buffer *own_directories);

// For a caller that goes on afterwards. The collector's own process just exits, which is quicker.
void collector_free(struct collector **collector);

// Takes over `socket`, which leads to the job's supervisor, or is -1. With no source and no ingest_open, the
// job's resources and waits are all that is recorded.
struct job *collector_add_job(struct collector *collector, const struct job_request *request,
                              struct job_source source, int socket);

// Lets ranks join at a listening socket, which is taken over. Each gets a channel with these settings.
void collector_open_listener(struct collector *collector, const struct channel_settings *settings,
                             int listener);

// Returns when every job has ended. The caller blocks all signals.
void collector_run(struct collector *collector);
