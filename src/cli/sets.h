// What `report` and `html` have in common for a set of profiles.
#pragma once

#include "analysis/sets/set.h"

// The profiles that the operands name, each once. It stays empty unless they are several, or a folder of
// some.
struct error *sets_find(char **operands, path_list *paths);

// An error if the selection would narrow the runs.
struct error *sets_check_selection(const struct selection *selection);

// It is an error if no profile can be read.
struct error *sets_read(const path_list *paths, const struct selection *selection, bool is_whole,
                        struct set **set);

// On stderr, for output that has no room for those that are left out.
void sets_tell_omissions(const struct set *set);
