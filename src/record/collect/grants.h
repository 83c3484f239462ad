// What the job was given to run on, beyond what a rank's row says.
#pragma once

struct job;
struct live_thread;

// Records the rank's Slurm allocation, if it has one. A collector serves one launch, and has the environment
// of one of its ranks.
void grants_note_allocation(struct job *job);

// Records the cores that a thread may run on, if they have changed.
void grants_note_binding(struct live_thread *thread);
