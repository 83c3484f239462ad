// Whether a program is *foreign*: it, or the interpreter on its first line, is for another machine than
// sonde, as a 32-bit one is. Its loader would complain of a preloaded library.
// These leave errno alone, and are safe in the child of a vfork.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Marks of ELF files that were found not to be foreign, which spare a look inside. Processes may share them.
struct native_programs {
    _Atomic uint64_t marks[64];
};

// `known` may be null.
bool program_is_foreign(const char *path, struct native_programs *known);
bool program_is_foreign_at(int fd);

// Puts in `path` the first program that execvp would try to run, or nothing. `folders` is the value of PATH,
// or null, and `path` has room for so many bytes.
size_t program_path_bytes(const char *name, const char *folders);
void program_find(const char *name, const char *folders, char *path);
