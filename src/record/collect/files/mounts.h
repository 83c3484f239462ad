// Which file system a file is on, by /proc/self/mountinfo. It asks no file system, since one may hang.
#pragma once

#include "core/buffer.h"
#include "core/vec.h"

#include <stdbool.h>

struct mount_point {
    uint64_t device; // as FILE_DEVICE
    char *path, *type;
    bool is_saved;
};

// All zeros are none. A mount's id is its index, plus 1.
typedef VEC(struct mount_point) mount_list;

// Adds those in the text that are new.
void mounts_parse(mount_list *mounts, const char *mountinfo);

// By its device if one has that, since a path may lead through links; else by its path. 0 if there is none.
uint32_t mounts_find(const mount_list *mounts, uint64_t device, const char *path);

void mounts_free(mount_list *mounts);
