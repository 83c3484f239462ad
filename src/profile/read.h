#pragma once

#include "core/error.h"
#include "profile/profile.h"

// Reads a profile's folder, or one rank's file. What is whole is read, and `problems` tells of the rest;
// it is an error only if nothing is.
struct error *profile_read(const char *path, struct profile **profile);

// Adds one file's bytes to a profile, by the same rule. `name` is for messages.
struct error *profile_parse(struct profile *profile, const char *name, const void *bytes, size_t size);

// The profile in `directory` that was written last.
struct error *profile_find_newest(const char *directory, char **path);
