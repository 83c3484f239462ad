// Runs a study's command on each count, and saves the profiles in one folder.
#pragma once

#include "analysis/scaling/trial.h"
#include "core/error.h"
#include "profile/find.h"

// In a command's words, it stands for the count.
#define COUNT_MARK "{}"

struct study_plan {
    char **command;
    const struct shape *shapes; // the fewest cores first
    size_t count;
    bool marks_ranks; // else the mark is for the threads
    bool is_weak;
    uint32_t rounds;
    const char *folder; // or null for a new one here
    const struct buffer *own_directories;
    bool reserves_stdout; // so the command's goes to stderr
};

struct study_runs {
    char *folder;
    path_list profiles; // of each count, the first run's
    int wait_status;    // of the first run that failed, or as if the signal that interrupted had ended one
};

// An error means that nothing ran, and `status` is then what to exit with.
struct error *study_run(const struct study_plan *plan, struct study_runs *runs, int *status);
void study_runs_free(struct study_runs *runs);
