// Loads a probe when a library that may be its subject arrives, and from then on shows it each library.
#pragma once

#include <link.h>

// The module is relocated, and the loader's list is still. The program started with all up to
// `last_permanent`.
void loader_hooks_run(const struct link_map *module, const struct link_map *last_permanent);
