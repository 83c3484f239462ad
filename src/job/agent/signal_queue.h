// Each timer takes a place in the queue of pending signals. All of a user's processes share that queue, up to
// `ulimit -i` (see getrlimit(2)), and the job needs it for its own timers and for sigqueue.
#pragma once

#include <stdbool.h>

// Whether half of the queue would still be free after one more timer.
bool signal_queue_has_room(void);
