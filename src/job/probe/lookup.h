// Finds symbols without the loader. dlsym takes its lock, may allocate, clears dlerror, and before
// glibc 2.34 needs a library that the job may not have.
#pragma once

#include "base/compiler.h"
#include "unwind/interpreter.h"

#include <link.h>
#include <stdatomic.h>

// Only glibc has it, and a program of musl must start with the agent preloaded.
#pragma weak _r_debug

// What `module` exports under `name`, in its default version; null if nothing.
void *lookup_in(const struct link_map *module, const char *name);

// The same, with its size.
struct extent lookup_extent(const struct link_map *module, const char *name);

// The first module that exports `name`, from `first` on.
void *lookup_from(const struct link_map *first, const char *name);

// The first to define a name among the modules up to `last`; or null. Every look-up sees those that the
// program started with.
const struct link_map *lookup_definer(const struct link_map *last, const char *name);

// The table that an entry of the module's dynamic section points at, or null.
const void *lookup_table(const struct link_map *module, int64_t tag);

// The calling library's own entry in the loader's list.
const struct link_map *lookup_self(void);

// The definition that the calling library's hides. `cache` holds it for the next call.
void *lookup_next(void *_Atomic *cache, const char *name);

// The same for a caller that was linked against an older version of the function, if there is one.
void *lookup_next_older(const char *name);

// NEXT(sigaction)(...) calls the function that the job would have called without us.
#define NEXT(name)                                                                                    \
    ({                                                                                                \
        static void *_Atomic cache;                                                                   \
        void *hidden_function = atomic_load_explicit(&cache, memory_order_relaxed);                   \
        (__typeof__(name) *)(LIKELY(hidden_function) ? hidden_function : lookup_next(&cache, #name)); \
    })
