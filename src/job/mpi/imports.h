// The slots through which a loaded module reaches other modules' functions.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct image {
    const struct link_map *link;
    const Elf64_Phdr *headers;
    size_t header_count;
    uint64_t start, end;
};

struct import {
    const char *name;
    void **slot;
    bool is_lazy; // the loader has yet to fill it
};

// False if the loader does not list the module.
bool image_of(const struct link_map *link, struct image *image);

// Calls `visit` for each slot whose name begins with `prefix`, or with a P and then that.
void imports_visit(const struct image *image, const char *prefix,
                   void (*visit)(void *context, const struct import *import), void *context);

// Leaves alone a slot that cannot be made writable.
void import_replace(const struct image *image, const struct import *import, void *function);
