// Files of which each rank has one. It needs only the C library, so code in the job can use it.
#pragma once

#include <sys/types.h>

// Creates a file that must not exist yet, and returns a descriptor to read and write it, or a negative errno.
// On Lustre it gets a stripe count of 1: many small files that are each spread over all the servers make work
// for every server, and the layout cannot be changed once a file has been opened.
int file_create_unstriped(const char *path, mode_t mode);
