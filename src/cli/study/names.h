// The names of a study's profiles, which say what each run was asked for: "threads-4.sonde",
// "ranks-2-threads-4.sonde" or "weak-ranks-8.sonde".
#pragma once

#include "analysis/scaling/trial.h"

enum { MOST_COUNT = 10000000 }; // of ranks, or of threads

// The caller frees it.
char *study_name_make(struct shape shape, bool is_weak);

// False, with nothing changed, if the path's last part is no such name.
bool study_name_read(const char *path, struct shape *shape, bool *is_weak);

// Whether it holds profiles with such names, and no others but those of runs that were stopped.
bool folder_is_study(const char *path);

// That of a run that was interrupted. It may have ended with status 0, so only this tells that it is not
// whole.
#define STOPPED_PROFILE_NAME "stopped.sonde"
