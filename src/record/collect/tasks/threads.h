// The lives of a process's threads, and their rows in the profile.
#pragma once

#include "channel/records.h"
#include "profile/rows.h"
#include "record/collect/model/place.h"

struct live_process;
struct live_thread;

void threads_open(struct live_process *process);
void threads_close(struct live_process *process);

// Frees those that ended a while ago.
void threads_sweep(struct live_process *process, uint64_t now_ns);

// The latest thread with this id, which may have ended; or null.
struct live_thread *thread_find(struct live_process *process, uint32_t tid);

struct live_thread *thread_add(struct live_process *process, uint32_t tid, uint64_t start_ns);

// `record` is its agent's last word, or null.
void thread_end(struct live_thread *thread, uint64_t end_ns, const struct thread_end_record *record);

// Its id in the profile.
uint32_t thread_row(struct live_thread *thread);

// Adds time at a place to the present slice. `sample` has its count, its core and its variance.
void thread_charge(struct live_thread *thread, struct place place, uint64_t weight_ns, struct sample sample);

void thread_seen_at(struct live_thread *thread, struct place place, uint64_t now_ns);

void thread_write_use(struct live_thread *thread, uint64_t now_ns);

// Writes where it is. False if the profile has that already.
bool thread_write_position(struct live_thread *thread);

// That stays its position, wherever it is seen while the kernel writes a core file.
void thread_crashed(struct live_thread *thread, uint32_t stack, const struct crash_record *record);
