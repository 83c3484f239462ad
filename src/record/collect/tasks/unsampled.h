// Processes of the job that have no agent in them.
#pragma once

struct live_process;

// Works out why no agent has reported from a process. It may only be that the loader is slow.
void unsampled_diagnose(struct live_process *process);
