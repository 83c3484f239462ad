// What a thread is doing and where, as its user would say it: "on a lock, at solver.c:88".
#pragma once

#include "analysis/place.h"

// Equal sites have equal bytes.
struct site {
    uint32_t state; // a known one
    uint32_t own_frame;
    uint32_t function; // the own frame's; else the program's nearest; else what called the last library
    uint32_t call;     // the function that `function` has called, or 0
};

// By stack, its site but for the state. The caller frees it.
struct site *sites_find(const struct analysis *analysis);

struct site site_of(const struct site *sites, uint32_t stack, uint32_t state);

struct place place_of_site(const struct analysis *analysis, struct sheet *sheet, const struct site *site);

#define SITE_COLUMNS(row)                                                                    \
    PLACE_COLUMN(row, function, FIELD_FUNCTION), LINE_COLUMNS(row, "your line"),             \
        PLACE_COLUMN(row, state, FIELD_TEXT), PLACE_COLUMN(row, call, FIELD_FUNCTION, "in"), \
        SOURCE_COLUMNS(row)
