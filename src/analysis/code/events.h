// Where the event of --sample-on happened. Rows are sorted, largest first.
#pragma once

#include "analysis/place.h"
#include "analysis/query/spec.h"

struct event_row {
    struct event_key {
        uint32_t event, function, file, line;
    } key;
    const char *event, *module;
    double count, percent, samples;
    struct place place;
};

// Each sample is charged to its innermost frame.
extern const struct table_spec event_functions_table;

// Each is charged to its innermost frame in the user's own source, if it has one.
extern const struct table_spec event_lines_table;
