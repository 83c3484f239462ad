// How the ranks of a host come in to the collector that they share.
//
// A thread of its own tells each the address of the channel, so that no job's start waits for a collector
// that is reading a binary or a slow disk. The rank's supervisor then starts its job and sends its request.
#pragma once

#include "collect/model.h"

// Takes over `listener`, on which a rank is already waiting. Null if there is no thread to be had.
struct door *door_open(struct collector *collector, int listener);

// Opens a job for each request that has come. `door` may be null, here and below.
void door_admit(struct door *door);

// A job can speak before its supervisor has. This waits for that, and returns the job, or null.
struct job *door_admit_job(struct door *door, uint32_t id);

// For a collector with no jobs: waits for the ranks that have been told the address, and returns whether one
// of them brought a job. If none did, the door is shut and freed, and a later rank starts a new collector.
bool door_await_job(struct door **door);
