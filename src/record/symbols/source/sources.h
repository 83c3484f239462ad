// Decides which source text a profile keeps: the sampled functions of the user's own files, and the
// sampled lines alone of other files. One of these serves one profile in memory.
#pragma once

#include "profile/profile.h"

struct sources;

// `own_directories` is as for path_is_own, and must outlive the result.
struct sources *sources_new(struct profile *profile, const char *own_directories, size_t own_size);
void sources_free(struct sources **sources);

// The id of a source file that a binary written at `binary_modified_ns` names, with its flags worked out.
// Zero for the time means a script, which is never flagged as newer.
uint32_t sources_file(struct sources *sources, const char *path, uint64_t binary_modified_ns);

// The text to keep for a frame, as one row, with secrets masked. False if there is none. Frames of one
// function tend to get the same row, so that it is stored once. If the file has changed since sources_file,
// there is none.
bool sources_excerpt(struct sources *sources, uint32_t frame, struct source *excerpt);
