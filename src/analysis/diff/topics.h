// What a comparison compares, and how it knows a row of one profile in another.
#pragma once

#include "analysis/analysis.h"
#include "core/buffer.h"

// One row of a topic in one run.
struct item {
    struct buffer identity; // equal for the same thing in another build
    const char *name, *file, *source;
    const char *parent; // of a region
    double line;
    double value; // NaN to leave the row out
};

// What the items of one run are known by.
struct matching {
    const struct analysis *analysis;
    bool by_text;             // every run has its source
    struct table first_lines; // by function
};

struct topic {
    const char *key, *title;
    struct sheet (*build)(const struct analysis *analysis);
    void (*describe)(const struct matching *matching, const struct sheet *sheet, size_t row,
                     struct item *item);
    double chance; // of a false alarm in any of its rows; all the topics together have one in 20
    enum { MEASURE_CLOCK, MEASURE_SAMPLES, MEASURE_POLLS, MEASURE_BYTES } measure;
    bool can_be_cause; // of a change in the wall time
};

// The totals come first, and have one row each.
enum {
    TOPIC_WALL,
    TOPIC_CPU,
    TOPIC_MEMORY,
    TOPIC_FUNCTIONS,
    TOPIC_LINES,
    TOPIC_WAITS,
    TOPIC_REGIONS,
    TOPIC_MPI,
    TOPIC_KERNELS,
    TOPIC_COPIES,
    TOPIC_COUNT
};
extern const struct topic topics[TOPIC_COUNT];

struct matching matching_new(const struct analysis *analysis, bool by_text);
void matching_free(struct matching *matching);
