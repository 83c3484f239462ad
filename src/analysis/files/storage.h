// What a type of file system means to its user.
#pragma once

#include <stdbool.h>

struct storage {
    const char *types; // as the kernel names them: a pattern
    const char *name;
    bool is_shared;         // each open and look-up may go to a server
    unsigned small_classes; // how many classes of request, as in channel/files.h, are too small for it
};

// Never null. `type` may be.
const struct storage *storage_of(const char *type);
