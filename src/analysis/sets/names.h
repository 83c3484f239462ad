// Lists of runs as text.
#pragma once

#include "analysis/sets/run.h"
#include "profile/rank_list.h"

// As sbatch's --array takes them: "0-2,7". The second is null unless all are tasks. The caller frees both.
char *tasks_array(struct rank_list *tasks);
char *runs_array(const run_list *runs);

// "tasks 0-2,7", or the profiles' names. With `names_job`, the tasks are "1234_[0-2,7]". After `most` parts,
// it says how many runs are left out. The bytes are not yet safe to show, and the caller frees them.
char *runs_name(const run_list *runs, bool names_job, size_t most);

// By job, task and path, which is the order that runs_name needs.
void runs_sort(run_list *runs);
