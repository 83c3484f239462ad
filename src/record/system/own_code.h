#pragma once

// Keeps the pages of this process's program and libraries in memory once they are used, as far as
// `ulimit -l` allows.
//
// At its limit, a cgroup drops the pages of files before the kernel kills the job. Were ours among them, we
// and the job would drop each other's in turn, and the job would crawl for minutes before that kill.
void own_code_keep_resident(void);
