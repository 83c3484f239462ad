// Finds saved profiles.
#pragma once

#include "core/error.h"
#include "core/vec.h"

#include <stdbool.h>

typedef VEC(char *) path_list;
void path_list_free(path_list *paths);

// If `path` is a folder of profiles, adds those in the order of their names, and returns true. Any other path
// is added as it is.
bool profiles_find(const char *path, path_list *paths);

// The profile in `directory` that was written last.
struct error *profile_find_newest(const char *directory, char **path);
