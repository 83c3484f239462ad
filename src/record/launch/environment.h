// The job's environment: ours, with the variables that put the agent into it.
#pragma once

#include "core/error.h"
#include "core/vec.h"

struct environment {
    VEC(char *) variables; // with a null after them
    VEC(char *) made;
    int folder_fd; // must stay open while the job runs; or -1
};

// A copy of ours.
void environment_init(struct environment *environment);
void environment_free(struct environment *environment);

// The path of this program; or null, with errno set.
const char *environment_find_sonde(void);

// The folder of the libraries that go into the job.
struct error *environment_find_libraries(char **folder);

// Takes over `value`.
void environment_set(struct environment *environment, const char *name, char *value);

// Puts the agent or the relay in LD_PRELOAD, after whatever is there, and in place of any other sonde's.
struct error *environment_preload(struct environment *environment, const char *file_name);

// Has R turn its option keep.source on as it starts.
struct error *environment_keep_r_source(struct environment *environment);
