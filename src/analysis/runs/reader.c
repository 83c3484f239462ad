#include "analysis/runs/reader.h"

#include "core/crew.h"
#include "profile/read.h"

#include <stdatomic.h>

// A few large profiles are read one after another, to need no more memory than one does.
enum { FEWEST_RUNS_OF_THREAD = 16 };

struct pass {
    char *const *paths;
    size_t count;
    struct selection selection;
    run_reducer *reduce;
    void *context;
    _Atomic size_t next;
};

static void *read_runs(void *argument)
{
    struct pass *pass = argument;
    for (size_t index; (index = atomic_fetch_add(&pass->next, 1)) < pass->count;) {
        AUTO(profile_free) struct profile *profile = NULL;
        AUTO(error_free) struct error *err = profile_read(pass->paths[index], &profile);
        AUTO(analysis_free) struct analysis *analysis = err ? NULL : analysis_new(profile, &pass->selection);
        pass->reduce(pass->context, index, analysis, err ? err->message : NULL);
    }
    return NULL;
}

void runs_read(char *const *paths, size_t count, const struct selection *selection, run_reducer *reduce,
               void *context)
{
    struct pass pass = {paths, count, {.own_directories = selection->own_directories}, reduce, context};
    crew_run(count / FEWEST_RUNS_OF_THREAD, read_runs, &pass);
}
