// One rank's recording, from its request to its end.
#pragma once

#include "record/collect/protocol.h"
#include "record/collect/sampling.h"

struct collector;

// Takes over the socket.
struct job *job_open(struct collector *collector, const struct job_request *request, struct job_source source,
                     int socket);

// What a worker may still use stays in memory.
void job_free(struct job *job);

// Reads a message from the supervisor, or finds it gone.
void job_receive(struct job *job);

// Takes in the samples up to then.
void job_drain(struct job *job, uint64_t now_ns);

// After each poll, for the note on it.
void job_add_missed_time(struct job *job, uint64_t now_ns);

// Writes what is due after a poll.
void job_record(struct job *job, uint64_t now_ns);

bool job_is_over(const struct job *job);

// Ends its processes, and writes its last rows but those that workers owe.
void job_finish(struct job *job, uint64_t now_ns);

// Takes what the workers have done for it. True once a finished job's file is whole, and its supervisor has
// been told. Call it when a worker has news, and at least once a second.
bool job_advance(struct job *job);
