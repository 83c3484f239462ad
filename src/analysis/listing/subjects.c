// Which code a listing is of.
#include "analysis/code/calls.h"
#include "analysis/code/scripts.h"
#include "analysis/listing/listing.h"
#include "analysis/place.h"
#include "analysis/workers/givers.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/guess.h"

#include "core/match.h"
#include <string.h>

enum { MOST_SUBJECTS = 4, LEAST_PERCENT = 5 };

struct heat {
    uint32_t name;
    uint64_t self_us;
};

static int hottest_first(const void *first, const void *second)
{
    const struct heat *a = first, *b = second;
    return a->self_us != b->self_us ? COMPARE(b->self_us, a->self_us) : COMPARE(a->name, b->name);
}

double *frame_workers_measure(const struct analysis *analysis)
{
    double *workers_s = alloc_zeroed(profile_count(analysis->profile, ROW_FRAME), sizeof *workers_s);
    AUTO(vec_free) charge_list charges = charge_work(analysis);
    VEC_EACH (charge, &charges)
        if (analysis_selects_time(analysis, charge->rank, charge->time_us))
            workers_s[charge->own_frame] += charge->weight_us / 1e6;
    return workers_s;
}

static void add_heat(const struct profile *profile, struct heat *heats, uint32_t frame, uint64_t time_us)
{
    uint32_t name = profile_function(profile, profile_frame(profile, frame)->function)->name;
    heats[name] = (struct heat){name, name ? heats[name].self_us + time_us : 0};
}

static void find_hottest(const struct analysis *analysis, const double *workers_s, bool charges_own_frame,
                         subject_list *subjects)
{
    const struct profile *profile = analysis->profile;
    uint32_t count = profile_count(profile, ROW_STRING);
    AUTO(alloc_free) struct heat *heats = alloc_zeroed(count, sizeof *heats);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        uint32_t frame =
            charges_own_frame ? analysis->stacks[id].own_frame : profile_stack(profile, id)->frame;
        add_heat(profile, heats, frame, analysis->stacks[id].self_us);
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_FRAME); id++)
        add_heat(profile, heats, id, (uint64_t)(workers_s[id] * 1e6));
    vec_sort(heats, count, sizeof *heats, hottest_first);
    for (uint32_t i = 0; i < MIN(count, MOST_SUBJECTS) && heats[i].self_us; i++)
        if (!i || 100 * (double)heats[i].self_us >= LEAST_PERCENT * analysis->sampled_us)
            VEC_PUSH(subjects, (struct subject){.name = heats[i].name,
                                                .files = charges_own_frame ? analysis->is_own_file : NULL});
}

static bool path_ends_with(const char *path, const char *end)
{
    return ends_with(path, end) &&
           (strlen(path) == strlen(end) || path[strlen(path) - strlen(end) - 1] == '/');
}

static void find_files(const struct profile *profile, const char *wanted, subject_list *subjects)
{
    while (starts_with(wanted, "./") || starts_with(wanted, "../"))
        wanted = strchr(wanted, '/') + 1;
    AUTO(table_free) struct table paths = SET_OF(uint32_t);
    TABLE_EACH (const struct file, file, &profile->tables[ROW_FILE])
        if (file->path && path_ends_with(profile_string(profile, file->path), wanted) &&
            table_insert(&paths, &file->path))
            VEC_PUSH(subjects, (struct subject){.path = file->path});
}

struct error *subjects_find(const struct analysis *analysis, const double *workers_s, const char *wanted,
                            subject_list *subjects)
{
    const struct profile *profile = analysis->profile;
    if (!wanted) {
        find_hottest(analysis, workers_s, true, subjects);
        if (!subjects->count)
            find_hottest(analysis, workers_s, false, subjects);
        return subjects->count ? NULL : error_new("no samples were taken, so name a function or a file");
    }
    TABLE_EACH (const struct function, function, &profile->tables[ROW_FUNCTION])
        if (!subjects->count && function->name &&
            strcmp(profile_string(profile, function->name), wanted) == 0)
            VEC_PUSH(subjects, (struct subject){.name = function->name});
    if (!subjects->count)
        find_files(profile, wanted, subjects);
    if (subjects->count)
        return NULL;
    struct subject subject = {0};
    struct error *err = function_resolve_name(analysis, wanted, &subject.name);
    VEC_PUSH(subjects, subject);
    // A script's function may have a dot in its name too, so that is tried first.
    struct guess guess = guess_for(path_name(wanted));
    guess.length = strcspn(guess.typed, ":");
    TABLE_EACH (const struct file, file, &profile->tables[ROW_FILE])
        if (err && strchr(wanted, '.'))
            guess_consider(&guess, path_name(profile_string(profile, file->path)));
    if (!guess.name)
        return err;
    error_free(&err);
    return guess_offer(&guess, "", error_new("no sampled function or file is called '%s'", wanted));
}

bool subject_has_frame(const struct profile *profile, struct subject subject, const struct frame *frame)
{
    const struct function *function = profile_function(profile, frame->function);
    // Every file that Python imports has a <module>.
    if (subject.files && function_is_script(function) && !subject.files[frame->file])
        return false;
    return subject.name ? function->name == subject.name
                        : profile_file(profile, frame->file)->path == subject.path;
}

struct subject_total subject_measure(const struct analysis *analysis, struct subject subject)
{
    const struct profile *profile = analysis->profile;
    struct stack_sum time = {0};
    uint32_t module = 0;
    for (uint32_t at = 1; at < analysis->stacks[0].size; at++) {
        const struct frame *frame = stack_tip(profile, analysis->preorder[at]);
        if (!subject_has_frame(profile, subject, frame))
            continue;
        module = profile_function(profile, frame->function)->module;
        stack_sum_add(&time, analysis, at);
    }
    double calls = NAN;
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        if (subject.name && profile_function(profile, id)->name == subject.name && analysis->counts.calls[id])
            calls = fmax(calls, 0) + (double)analysis->counts.calls[id];
    return (struct subject_total){cell_string(profile, subject.name ?: subject.path).text,
                                  cell_module(profile, module).text,
                                  (double)time.self_us / 1e6,
                                  (double)time.total_us / 1e6,
                                  cell_percent((double)time.total_us, analysis->cpu_us).number,
                                  calls};
}
