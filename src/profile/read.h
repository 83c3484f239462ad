// Reads saved profiles into memory.
#pragma once

#include "core/error.h"
#include "profile/profile.h"

// Reads a profile's folder, or one of its files. What is whole is read, and `problems` tells of the rest;
// it is an error only if nothing is. Very many ranks are folded as they are read.
struct error *profile_read(const char *path, struct profile **profile);

// The same, but no rank's file is begun after a moment of CLOCK_MONOTONIC, unless that is 0.
struct error *profile_read_until(const char *path, uint64_t deadline_ns, struct profile **profile);

// The same, but ranks that are folded keep steps of time (see profile/fold.h), for some three times the
// memory. A merged file has none, so it is read only if the ranks' own files are gone.
struct error *profile_read_in_steps(const char *path, struct profile **profile);

// As profile_read, but faster, for a caller that will add no rows.
struct error *profile_read_only(const char *path, struct profile **profile);

// What a file's place in a folder says of it.
struct expected_rank {
    uint64_t launch_id; // 0 if unknown
    uint32_t number;
    bool has_company; // a part of it would then pass for a rank that did less than the others
};

// Adds one file to a profile, by the same rule, if it is the one expected. `expected` may be null.
struct error *profile_read_file(struct profile *profile, const char *path,
                                const struct expected_rank *expected);

// The same, for a file's bytes. `name` is for messages.
struct error *profile_parse_expected(struct profile *profile, const char *name, const void *bytes,
                                     size_t size, const struct expected_rank *expected);

static inline struct error *profile_parse(struct profile *profile, const char *name, const void *bytes,
                                          size_t size)
{
    return profile_parse_expected(profile, name, bytes, size, NULL);
}
