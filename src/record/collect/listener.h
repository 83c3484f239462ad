// How the ranks of a host connect to the collector that they share.
//
// A thread of its own makes a channel for each and tells it the address, so that no job's start waits for a
// collector that is busy. The rank's supervisor then starts its job and sends its
// request.
#pragma once

#include <stdbool.h>

struct channel_settings;
struct collector;

// Takes over `listening_socket`, on which a rank is already waiting. Null if there is no thread to be had.
struct listener *listener_open(struct collector *collector, const struct channel_settings *settings,
                               int listening_socket);

// Opens a job for each request that has come. `listener` may be null, here and below.
void listener_admit(struct listener *listener);

// For a collector with no jobs: waits for the ranks that have been told the address, and returns whether one
// of them brought a job. If none did, the listener is closed and freed, and a later rank starts a new
// collector.
bool listener_await_job(struct listener **listener);
