// A profile in memory. Equal definitions have one id, whichever rank they came from.
#pragma once

#include "core/table.h"
#include "core/vec.h"
#include "profile/rows.h"

struct profile {
    struct table tables[ROW_KINDS];
    VEC(char *) problems;     // what could not be read, one sentence each
    VEC(uint32_t) live_ranks; // those whose collector was still recording
    bool is_folded;           // see profile/fold.h: CPU samples and counts have lost their times
    uint32_t most_steps;      // but for this many steps of a run; 0 for none, and 32 at most
    bool is_unindexed;        // each definition is taken to be new, as those of one file are
};

struct profile *profile_new(void);
void profile_free(struct profile **profile);

// The id of a definition, which is added if it is new.
uint32_t profile_define(struct profile *profile, enum row_kind kind, const void *row);

// Appends a fact.
void profile_add(struct profile *profile, enum row_kind kind, const void *row);

// The id of a string, which may hold any bytes. Null and "" are 0.
uint32_t profile_intern(struct profile *profile, const char *text);
uint32_t profile_intern_bytes(struct profile *profile, const void *bytes, size_t size);

// A string's bytes, with a NUL after them. They stay in place as long as the profile.
const char *profile_string(const struct profile *profile, uint32_t id);
size_t profile_string_size(const struct profile *profile, uint32_t id);

// For definitions, one more than the highest id.
static inline uint32_t profile_count(const struct profile *profile, enum row_kind kind)
{
    return profile->tables[kind].count;
}

// Typed access: profile_frame(profile, id) and so on. Every id in a profile is valid; other values,
// such as enums, may be anything that a later sonde or a damaged file put there.
#define DEFINE_ACCESSOR(type, kind)                                                             \
    static inline const struct type *profile_##type(const struct profile *profile, uint32_t id) \
    {                                                                                           \
        return (const struct type *)profile->tables[kind].rows + id;                            \
    }
DEFINE_ACCESSOR(rank, ROW_RANK)
DEFINE_ACCESSOR(process, ROW_PROCESS)
DEFINE_ACCESSOR(thread, ROW_THREAD)
DEFINE_ACCESSOR(module, ROW_MODULE)
DEFINE_ACCESSOR(file, ROW_FILE)
DEFINE_ACCESSOR(function, ROW_FUNCTION)
DEFINE_ACCESSOR(frame, ROW_FRAME)
DEFINE_ACCESSOR(stack, ROW_STACK)
DEFINE_ACCESSOR(region, ROW_REGION)
DEFINE_ACCESSOR(tally, ROW_TALLY)
#undef DEFINE_ACCESSOR

// The id of a thread's rank.
static inline uint32_t rank_of_thread(const struct profile *profile, uint32_t thread)
{
    return profile_process(profile, profile_thread(profile, thread)->process)->rank;
}

const char *state_name(uint32_t state);

static inline const char *module_path(const struct profile *profile, uint32_t module)
{
    return profile_string(profile, profile_module(profile, module)->path);
}
