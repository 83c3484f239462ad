// Finds programs, and keeps one path to each file.
#pragma once

#include "core/vec.h"

#include <stdbool.h>

typedef VEC(char *) path_list;

void paths_free(path_list *paths);

// Leaves the first of those that lead to one file.
void paths_drop_links(path_list *paths);

// The paths of the programs in PATH whose names are wanted: in the order of PATH, and of versions within a
// folder. It leaves out one that an earlier one hides.
path_list paths_of_programs(bool (*is_wanted)(const char *name));
