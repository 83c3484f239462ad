// Names and creates the files of the log, so that no two processes write to one.
#pragma once

#include "job/cuda/log_settings.h"

struct log_owner {
    uint32_t rank;
    bool has_rank; // it is one of the ranks of a launch
};

// By MPI, if that is running in the calling thread's process; else as the launcher has told.
struct log_owner log_find_owner(void);

// Creates an empty file for the process's nth context, and fills in its full path. Zero, or a negative errno.
int log_file_create(const struct log_settings *settings, struct log_owner owner, uint32_t context,
                    char path[PATH_MAX]);
