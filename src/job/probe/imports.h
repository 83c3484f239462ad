// The slots through which a loaded module reaches other modules' functions.
#pragma once

#include "unwind/interpreter.h"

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

// Calls `visit` for each slot whose name begins with one of `prefixes`, which end with a null.
void imports_visit(const struct image *image, const char *const *prefixes,
                   void (*visit)(void *context, const struct import *import), void *context);

// Whether the slot holds that function, or the loader is sure to choose it, whichever libraries the importer
// can see. The program started with all the modules up to `last_permanent`.
bool import_leads_to(const struct import *import, const void *function,
                     const struct link_map *last_permanent);

// Makes some of a module's data writable, until image_protect is given `pages`. False if it cannot.
bool image_unprotect(const struct image *image, struct extent range, uint64_t page_bytes,
                     struct extent *pages);
void image_protect(struct extent pages);

// Leaves alone a slot that cannot be made writable.
void import_replace(const struct image *image, const struct import *import, void *function);
