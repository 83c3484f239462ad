// Reads the profiles of a study, for `sonde scale` and `sonde html`.
#pragma once

#include "analysis/scaling/study.h"
#include "core/error.h"

enum { USUAL_EFFICIENCY_PERCENT = 70 };

struct saved_study {
    struct catalogue catalogue;
    VEC(struct scale_trial) trials;
    struct study study;
};

// Each of the `count` paths is a profile, with its repeats, or a folder of profiles. `shapes` says what each
// profile was run with; with null, their names or else their contents do.
// It is an error if there is no usable run. Whatever the outcome, the caller closes it.
struct error *saved_study_open(char *const *paths, size_t count, const struct shape *shapes,
                               struct study_request request, const struct selection *selection,
                               struct saved_study *saved);
void saved_study_close(struct saved_study *saved);

// Writes its page to `path`, or with null to a file here that is named for `first`.
struct error *saved_study_write_page(const struct saved_study *saved, const char *path, const char *first);
