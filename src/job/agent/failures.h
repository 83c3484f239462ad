// Tells the collector of processes that fail. Each tells of itself if it can, but one that is killed or has
// no agent is known only to the parent that waits for it.
#pragma once

void failures_start(void);

// The calling process is about to exit with this code.
void failures_tell_exit(int code);
