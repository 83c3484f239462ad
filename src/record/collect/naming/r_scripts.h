// The R scripts that the job has opened, and the places in them of what R is seen to run. They serve all of
// the job's processes, since a cluster's workers are sent their functions and open no script.
#pragma once

#include "record/collect/naming/scripts.h"

// False if nothing has changed: the file is known as it is, cannot be read, or is too large.
bool r_scripts_add(void **state, const char *path);

script_locator r_scripts_locate;

void r_scripts_free(void *state);
