// One rank's recording, from its request to its end.
#pragma once

#include "record/collect/model.h"

// Takes over the channel and the socket.
struct job *job_open(struct collector *collector, const struct job_request *request,
                     struct channel_reader *channel, int socket);
void job_free(struct job *job);

// Reads a message from the supervisor, or finds it gone.
void job_receive(struct job *job);

// Writes what is due after a poll.
void job_record(struct job *job, uint64_t now_ns);

bool job_is_over(const struct job *job);

// Ends its processes, writes its last rows, and tells the supervisor.
void job_finish(struct job *job, uint64_t now_ns);
