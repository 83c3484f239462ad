#include "analysis/runs/reader.h"

#include "core/crew.h"
#include "profile/read.h"

#include <malloc.h>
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
        AUTO(error_free) struct error *err = profile_read_only(pass->paths[index], &profile);
        AUTO(analysis_free) struct analysis *analysis = err ? NULL : analysis_new(profile, &pass->selection);
        pass->reduce(pass->context, index, analysis, err ? err->message : NULL);
    }
    return NULL;
}

void runs_read(char *const *paths, size_t count, const struct selection *selection, run_reducer *reduce,
               void *context)
{
    struct pass pass = {paths, count, {.own_directories = selection->own_directories}, reduce, context};
    // The next run needs the memory that the last has freed (mallopt(3)).
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    crew_run(count / FEWEST_RUNS_OF_THREAD, read_runs, &pass);
}
