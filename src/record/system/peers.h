// What lies behind another process's descriptors, by /proc. Texts are from the heap, or null.
#pragma once

#include "record/system/procfs.h"

// As readlink gives it. AT_FDCWD stands for the working directory.
char *descriptor_link(uint32_t pid, int fd);

bool descriptor_writes(uint32_t pid, int fd);

// The first of `pids` that has the other end, or 0. The search is bounded.
uint32_t pipe_find_other_end(uint32_t pid, int fd, const id_list *pids);

// "10.0.0.7:5432", or "port 8080" for one with no peer. Null unless it is TCP or UDP.
char *socket_describe(uint32_t pid, uint64_t inode);
