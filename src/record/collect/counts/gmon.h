// Reads the gmon.out of a program that was built with -pg.
#pragma once

#include "core/error.h"
#include "profile/profile.h"

// Makes a profile of gprof's file: its calls, and its self times, which have no callers. It is an error if
// the file was not written by this build of the program.
struct error *gmon_read(const char *program, const char *path, struct profile **profile);
