// Finds the files that hold what was stripped from a binary. Each is checked to belong to it, and none is
// fetched from a server. Where there is none, `found` is left as "no file".
#pragma once

#include "core/buffer.h"
#include "record/symbols/binary.h"

// By build id or .gnu_debuglink, for the binary at `path`. Returns the file's path, or null.
char *debug_file_open(const struct binary *binary, const char *path, struct binary *found);

// The file that dwz made of what several debug files have in common. False if the file at `path` needs
// one, and it is not there.
bool debug_file_open_shared(const struct binary *debug, const char *path, struct binary *found);

// The symbols in .gnu_debugdata, which are unpacked into `storage`.
void debug_file_open_embedded(const struct binary *binary, struct buffer *storage, struct binary *found);
