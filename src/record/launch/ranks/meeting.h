// Finds the collector that the ranks of one launch share on this host, or starts it.
//
// They meet at a socket in the abstract namespace, which leaves no file behind. Anyone can connect to such a
// socket, or take its name first, so each side checks that the other is the same user.
#pragma once

#include "channel/channel.h"
#include "core/buffer.h"

// Returns a socket to the collector, and the value of CHANNEL_VARIABLE for our job, which is empty if it
// could make no channel; or -1 if there is no collector to be had. The caller blocks all signals.
int meeting_join(uint64_t launch_id, const struct channel_settings *settings,
                 const struct buffer *own_directories, char **channel_address);
