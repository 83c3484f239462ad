// Divides each thread's life into running, starved and waiting, without ever signalling it.
//
// The kernel counts the first two exactly. The rest is waiting, and is charged to the places where our looks
// find the thread blocked.
#pragma once

#include "channel/records.h"

struct live_thread;
struct schedule;

// The kernel's counts as they are now. False if the thread is gone.
bool schedule_read(struct live_thread *thread, struct schedule *schedule);

// For a thread that is older than its job: what it has done so far does not count.
void schedule_adopt(struct live_thread *thread);

// Looks at a thread. Idle ones take turns, if there are many.
void schedule_look(struct live_thread *thread, uint64_t now_ns);

// Charges an idle thread's wait up to now, on trust, so that each slice has its share.
void schedule_charge_idle(struct live_thread *thread, uint64_t now_ns);

// Accounts for the time between the last look and the thread's end. `record` may be null.
void schedule_close(struct live_thread *thread, uint64_t end_ns, const struct thread_end_record *record);
