// Brings rows that have ids of their own, from a file or another profile, into a profile.
#pragma once

#include "core/error.h"
#include "profile/profile.h"

struct importer {
    struct profile *profile;
    VEC(uint32_t) ids[ROW_KINDS]; // the profile's id for each of the source's
};

struct importer importer_new(struct profile *profile);
void importer_free(struct importer *importer);

void importer_add_string(struct importer *importer, const void *bytes, size_t size);

// Changes the ids in `rows`. Definitions come in the order of their ids, before what refers to them.
struct error *importer_add(struct importer *importer, enum row_kind kind, void *rows, size_t count);

// Moves all that `part` holds to the end of `whole`, and frees it. Taking ranks in runs, and the runs in
// turn, gives the same profile however the runs are cut.
void profile_absorb(struct profile *whole, struct profile **part);
