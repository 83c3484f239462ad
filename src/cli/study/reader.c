#include "cli/study/reader.h"

#include "analysis/diff/likeness.h"
#include "analysis/runs/reader.h"
#include "cli/output.h"
#include "cli/saved.h"
#include "cli/study/names.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "output/html/html.h"
#include "profile/find.h"
#include "profile/folder/repeats.h"

#include <unistd.h>

// A profile that is named twice must not pass for two runs that agree.
static void add_with_repeats(struct saved_study *saved, struct profile *seen, const char *path,
                             struct shape asked)
{
    for (unsigned number = 1; number <= MOST_RUNS; number++) {
        AUTO(text_free) char *run = number > 1 ? repeat_path(path, number) : text_copy(path);
        AUTO(text_free) char *whole = realpath(run, NULL);
        if (number > 1 && !whole)
            break;
        uint32_t known = profile_count(seen, ROW_STRING);
        if (profile_intern(seen, whole ?: run) >= known)
            VEC_PUSH(&saved->trials, (struct scale_trial){text_copy(run), asked});
    }
}

static void reduce(void *context, size_t index, const struct analysis *analysis, const char *problem)
{
    struct saved_study *saved = context;
    struct scale_trial *trial = &saved->trials.items[index];
    if (analysis) {
        scale_trial_measure(trial, analysis, &saved->catalogue);
        return;
    }
    const char *rest = text_after(problem, trial->path);
    trial->problem = text_copy(rest && starts_with(rest, ": ") ? rest + 2 : problem);
}

struct error *saved_study_open(char *const *paths, size_t count, const struct shape *shapes,
                               struct study_request request, const struct selection *selection,
                               struct saved_study *saved)
{
    *saved = (struct saved_study){catalogue_new()};
    AUTO(profile_free) struct profile *seen = profile_new();
    for (size_t i = 0; i < count; i++) {
        if (access(paths[i], F_OK) < 0)
            return error_from_errno("%s", paths[i]);
        AUTO(path_list_free) path_list found = {0};
        bool is_folder = profiles_find(paths[i], &found);
        VEC_EACH (path, &found) {
            struct shape asked = {0};
            study_name_read(*path, &asked, &request.is_weak);
            if (!is_folder || strcmp(path_name(*path), STOPPED_PROFILE_NAME) != 0)
                add_with_repeats(saved, seen, *path, shapes ? shapes[i] : asked);
        }
    }
    AUTO(vec_free) VEC(char *) runs = {0};
    VEC_EACH (trial, &saved->trials)
        VEC_PUSH(&runs, trial->path);
    runs_read(runs.items, runs.count, selection, reduce, saved);
    saved->study = study_new(saved->trials.items, saved->trials.count, &saved->catalogue, &request);
    if (saved->study.points.row_count)
        return NULL;
    return error_new("there is no whole run to compare%s%s", runs.count ? ": " : "",
                     runs.count ? SHEET_ROWS(warning, &saved->study.warnings)->text : "");
}

void saved_study_close(struct saved_study *saved)
{
    study_free(&saved->study);
    VEC_EACH (trial, &saved->trials)
        scale_trial_free(trial);
    vec_free(&saved->trials);
    catalogue_free(&saved->catalogue);
}

static void write_study(FILE *out, const void *study)
{
    html_write_study(out, study);
}

struct error *saved_study_write_page(const struct saved_study *saved, const char *path, const char *first)
{
    AUTO(vec_free) VEC(const char *) profiles = {0};
    VEC_EACH (trial, &saved->study.trials)
        VEC_PUSH(&profiles, (*trial)->path);
    VEC_PUSH(&profiles, NULL);
    AUTO(text_free)
    char *name =
        saved_output_name(&(struct saved){(char *)first}, folder_is_study(first) ? ".html" : "-scale.html");
    return output_save_page(path, name, profiles.items, write_study, &saved->study);
}
