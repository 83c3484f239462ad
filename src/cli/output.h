// A file that appears whole or not at all. One may be open at a time.
#pragma once

#include "core/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    char *path;
    char *draft; // where the bytes go until they are all there; null for a device or a pipe
};

// "-" is the standard output. A file that is replaced keeps its permissions, and a link to it stays a link.
struct error *output_open(const char *path, struct output *output);

// Puts the file in its place, if all of it could be written.
struct error *output_commit(struct output *output);

// Removes whatever was not committed, as an interrupt also does.
void output_close(struct output *output);
