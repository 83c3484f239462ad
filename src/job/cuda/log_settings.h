// What COMPUTE_PROFILE and the variables beside it ask for.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

// In the order in which a log has them.
enum log_column {
    LOG_TIMESTAMP,
    LOG_GPU_START,
    LOG_GPU_END,
    LOG_METHOD,
    LOG_GPU_TIME,
    LOG_CPU_TIME,
    LOG_GRID_2D,
    LOG_GRID,
    LOG_BLOCK,
    LOG_DYNAMIC_SHARED,
    LOG_STATIC_SHARED,
    LOG_REGISTERS,
    LOG_OCCUPANCY,
    LOG_STREAM,
    LOG_CACHE_USED,
    LOG_CACHE_WANTED,
    LOG_BYTES,
    LOG_DIRECTION,
    LOG_HOST_MEMORY,
    LOG_COLUMNS
};

struct log_column_type {
    const char *option; // that asks for it; null if every log has it
    const char *key;
    int width; // values; where there are several, their titles end in X, Y and Z
};

extern const struct log_column_type log_columns[LOG_COLUMNS];

struct log_settings {
    bool is_csv;
    bool has[LOG_COLUMNS];
    char pattern[PATH_MAX]; // of the files' names
    char directory[PATH_MAX];
    char warnings[4096]; // whole lines, for the head of each log
};

// False if no log is asked for.
bool log_settings_read(struct log_settings *settings);

// Adds a line to `warnings`, and tells the collector.
void log_settings_warn(struct log_settings *settings, const char *what, const char *detail);
