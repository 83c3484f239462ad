// How the C library's functions are wrapped. Each has a name of our own in C, so that the headers' macros and
// attributes do not apply.
#pragma once

#include "job/files/count.h"
#include "job/probe/lookup.h"

// `counting` are statements that see the arguments, `result` and `ticks`.
#define WRAP_CALLING(next, type, name, parameters, arguments, counting) \
    EXPORT type wrapped_##name parameters __asm__(#name);               \
    type wrapped_##name parameters                                      \
    {                                                                   \
        __typeof__(wrapped_##name) *function = next;                    \
        if (!files.image)                                               \
            return function arguments;                                  \
        uint64_t start = ticks_now();                                   \
        type result = function arguments;                               \
        __attribute__((unused)) uint64_t ticks = ticks_since(start);    \
        counting;                                                       \
        return result;                                                  \
    }

// The function that a wrapper hides. If there is none: `otherwise`, or if that is null one that fails.
void *wrap_find_hidden(void *_Atomic *cache, const char *name, void *otherwise);

#define HIDDEN_OR(name, otherwise)                                          \
    ({                                                                      \
        static void *_Atomic cache;                                         \
        void *known = atomic_load_explicit(&cache, memory_order_relaxed);   \
        LIKELY(known) ? known : wrap_find_hidden(&cache, #name, otherwise); \
    })
#define HIDDEN_BY(name) HIDDEN_OR(name, NULL)

#define WRAP(type, name, ...) WRAP_CALLING(HIDDEN_BY(name), type, name, __VA_ARGS__)
