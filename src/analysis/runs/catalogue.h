// The functions, lines, files and other rows of many runs, each under one id in all of them.
#pragma once

#include "analysis/diff/item.h"
#include "analysis/query/spec.h"

#include <pthread.h>

// As the run in which it was largest has it.
struct catalogue_entry {
    uint64_t id;
    const char *name, *file, *source;
    double line, largest;
};

// Several threads may add to it at once. Ids do not depend on the order of the runs.
struct catalogue {
    pthread_mutex_t lock;
    struct table entries;
    struct profile *texts;
};

struct catalogue catalogue_new(void);
void catalogue_free(struct catalogue *catalogue);

// The id of an item that item_identify_function or item_identify_place has filled in, with a matching from
// matching_among_runs. Equal items of different `kind`s have different ids.
uint64_t catalogue_enter(struct catalogue *catalogue, const char *kind, const struct item *item,
                         double value);

struct amount {
    uint64_t id;
    double value;
};

// A table of amounts: the figure that `sonde diff` compares, for each row of a table that has a diff_spec.
struct table catalogue_measure(struct catalogue *catalogue, const struct matching *matching,
                               const struct table_spec *table);

// Once all the runs are read.
static inline const struct catalogue_entry *catalogue_find(const struct catalogue *catalogue, uint64_t id)
{
    return table_find(&catalogue->entries, &id);
}
