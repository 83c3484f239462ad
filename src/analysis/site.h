// What a thread is doing and where, as its user would say it: "on a lock, at solver.c:88".
#pragma once

#include "analysis/analysis.h"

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

const char *state_name(uint32_t state);

// Fills the cells of SITE_FIELDS.
void site_cells(const struct analysis *analysis, const struct site *site, struct sheet *sheet,
                union cell *cells);

enum { SITE_FIELD_COUNT = 7 };
#define SITE_FIELDS                                                                            \
    {"function", FIELD_FUNCTION}, {"file", FIELD_PLACE, "your line"}, {"line", FIELD_INTEGER}, \
        {"state", FIELD_TEXT}, {"call", FIELD_FUNCTION, "in"}, {"source", FIELD_TEXT},         \
    {                                                                                          \
        "stale", FIELD_FLAG                                                                    \
    }
