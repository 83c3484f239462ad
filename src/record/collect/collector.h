// The process beside the job that drains the channel, polls /proc and writes the profile.
#pragma once

#include "channel/reader.h"
#include "record/collect/protocol.h"

// `own_directories` is as for path_is_own.
struct collector *collector_new(const struct channel_settings *settings,
                                const struct buffer *own_directories);

// For a caller that goes on afterwards. The collector's own process just exits, which is quicker.
void collector_free(struct collector **collector);

// Takes over `channel`, and `socket`, which leads to the job's supervisor. The channel may have no memory:
// the job's resources and waits are then all that is recorded.
void collector_add_job(struct collector *collector, const struct job_request *request,
                       struct channel_reader *channel, int socket);

// Lets ranks join at a listening socket, which is taken over.
void collector_open_listener(struct collector *collector, int listener);

// Returns when every job has ended. The caller blocks all signals.
void collector_run(struct collector *collector);
