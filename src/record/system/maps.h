// The lines of /proc/PID/maps: see proc_pid_maps(5).
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct maps_line {
    uint64_t start, end, offset, inode;
    const char *path;        // or a name in brackets, or empty
    const char *permissions; // such as "rw-p"
    bool is_code;
};

// Takes the next line off the text, which it changes. False at the end.
bool maps_next(char **text, struct maps_line *line);
