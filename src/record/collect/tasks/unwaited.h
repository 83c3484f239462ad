// Finds the ended children that their parent has not waited for: those of one that ignores SIGCHLD, and
// zombies. What they used is in no other process's counts (getrusage(2)).
//
// The kernel does not tell for whom a process has waited, but each wait raises its count of its children's
// page faults. If that has stood still since a child was last there, the child was not waited for. Any other
// child is taken as waited for, so that none counts twice.
#pragma once

struct job;
struct live_process;

// For a child that has ended, while its parent may live.
void unwaited_add(const struct live_process *child);

// After each poll. Adds the children that are now known to be unwaited to the job's `escaped`.
void unwaited_settle(struct job *job);
