#include "analysis/diff/likeness.h"

#include "analysis/figures.h"
#include "analysis/place.h"
#include "analysis/scaling/width.h"
#include "analysis/threads/tasks.h"
#include "core/alloc.h"
#include "core/file.h"

#include <string.h>

// Adds the names that tell this program from others, and returns how many `names` then has. An interpreter
// is the same for every script, and so is a name in angle brackets.
static size_t list_landmarks(const struct analysis *analysis, struct profile *names)
{
    static const char *const in_every_program[] = {"main", "MAIN__"};
    const struct profile *profile = analysis->profile;
    TABLE_EACH (const struct function, function, &profile->tables[ROW_FUNCTION]) {
        const char *name = profile_string(profile, function->name);
        bool is_own = analysis->is_own_file[function->file];
        bool is_telling = is_own || (!function->file && *name != '_' && !function->flags &&
                                     profile_module(profile, function->module)->flags & MODULE_PROGRAM);
        for (size_t i = 0; i < COUNT_OF(in_every_program); i++)
            is_telling &= strcmp(name, in_every_program[i]) != 0 && *name != '<';
        if (is_own)
            profile_intern(names, path_name(cell_file(profile, function->file).text));
        if (is_telling)
            profile_intern(names, name);
    }
    bool has_source = false;
    for (uint32_t id = 0; id < profile_count(profile, ROW_FILE); id++)
        has_source |= analysis->is_own_file[id];
    TABLE_EACH (const struct module, module, &profile->tables[ROW_MODULE])
        if (module->flags & MODULE_PROGRAM && (!has_source || !(module->flags & MODULE_NO_LINES)))
            profile_intern(names, path_name(profile_string(profile, module->path)));
    return profile_count(names, ROW_STRING) - 1;
}

bool programs_are_related(const struct analysis *before, const struct analysis *after)
{
    AUTO(profile_free) struct profile *first = profile_new(), *second = profile_new();
    size_t first_count = list_landmarks(before, first), second_count = list_landmarks(after, second);
    return !first_count || !second_count || list_landmarks(after, first) < first_count + second_count;
}

struct sheet warnings_new(void)
{
    static const struct field fields[] = {
        COLUMN(warning, id, FIELD_TEXT), COLUMN(warning, text, FIELD_TEXT), {0}};
    return sheet_new(NULL, fields);
}

void warning_add(struct sheet *sheet, const char *id, char *text)
{
    sheet_add(sheet, &(struct warning){id, sheet_keep(sheet, text).text});
}

static void check_endings(const struct side sides[2], struct sheet *sheet)
{
    const struct totals *first = &sides[0].runs[0]->job;
    for (int side = 0; side < 2; side++)
        for (size_t run = 0; run < sides[side].count; run++) {
            const struct totals *job = &sides[side].runs[run]->job;
            const char *when = side ? "after" : "before";
            if (!job->is_complete)
                warning_add(
                    sheet, "incomplete",
                    text_format("The profile of a run %s is incomplete: the job still runs or was killed, "
                                "or the file is damaged.",
                                when));
            else if (job->fate != FATE_EXIT || job->code != first->code)
                warning_add(sheet, "ending",
                            text_format("A run %s ended with %s %u, so the work may not be the same.", when,
                                        job->fate == FATE_EXIT ? "status" : "signal", job->code));
        }
}

static bool have_same_arguments(const struct analysis *before, const struct analysis *after)
{
    const char *arguments[2];
    size_t sizes[2];
    for (int side = 0; side < 2; side++) {
        const struct analysis *run = side ? after : before;
        const char *command = profile_string(run->profile, run->job.first_rank->command);
        arguments[side] = command + strlen(command);
        sizes[side] = profile_string_size(run->profile, run->job.first_rank->command) - strlen(command);
    }
    return sizes[0] == sizes[1] && memcmp(arguments[0], arguments[1], sizes[0]) == 0;
}

// Means over a side's runs. The last is the part of the wall time that went to waiting for a core.
struct crowding {
    double wall_s, cpu_s, lost_s;
};

static struct crowding measure_crowding(const struct side *side)
{
    struct crowding mean = {0};
    for (size_t i = 0; i < side->count; i++) {
        const struct analysis *run = side->runs[i];
        double waited_us = starved_us(run), scale = 1e-6 / (double)side->count;
        double ready_threads = fmax(1, (run->cpu_us + waited_us) / run->job.wall_us);
        mean.wall_s += scale * run->job.wall_us;
        mean.cpu_s += scale * run->cpu_us;
        mean.lost_s += scale * waited_us / ready_threads;
    }
    return mean;
}

// On a machine that is as crowded as before, less work also waits less, and that is the program's doing.
static void check_crowding(const struct side sides[2], struct sheet *sheet)
{
    static const double least_change_s = 0.2, least_share = 0.05;
    struct crowding before = measure_crowding(&sides[0]), after = measure_crowding(&sides[1]);
    double change_s = after.wall_s - before.wall_s;
    double crowding_s = after.lost_s - before.lost_s * after.cpu_s / before.cpu_s;
    if (fabs(change_s) >= fmax(least_change_s, least_share * before.wall_s) && crowding_s / change_s >= 0.5)
        warning_add(
            sheet, "starved",
            text_format("Much of the change is in waiting for a free core: %s s before, and %s s after.",
                        figure_seconds(before.lost_s).text, figure_seconds(after.lost_s).text));
}

// Timing may hide a worker in one run, so the run that had most speaks for its side.
static uint32_t count_workers(const struct side *side)
{
    uint32_t most = 1;
    for (size_t i = 0; i < side->count; i++) {
        if (profile_count(side->runs[i]->profile, ROW_THREAD) <= side->runs[i]->job.rank_count + 1)
            continue;
        AUTO(sharing_free) struct sharing sharing = sharing_measure(side->runs[i]);
        most = MAX(most, width_measure(&sharing));
    }
    return most;
}

static void check_counts(const struct side sides[2], bool are_related, struct sheet *sheet)
{
    const char *pointer =
        are_related ? " `sonde scale` on the same two profiles tells what keeps more cores from paying." : "";
    uint32_t before = sides[0].runs[0]->job.rank_count, after = sides[1].runs[0]->job.rank_count;
    bool have_same_ranks = before == after;
    if (!have_same_ranks)
        warning_add(
            sheet, "ranks",
            text_format(
                "The ranks differ: %u before, and %u after. All but the wall time is summed over them.%s",
                before, after, pointer));
    if (are_related && (before = count_workers(&sides[0])) != (after = count_workers(&sides[1])))
        warning_add(
            sheet, "threads",
            text_format("The threads or processes that work side by side differ: %u before, and %u after.%s",
                        before, after, have_same_ranks ? pointer : ""));
}

struct sheet likeness_sheet(const struct side sides[2], bool are_related, bool *is_sound)
{
    struct sheet sheet = warnings_new();
    const struct analysis *before = sides[0].runs[0], *after = sides[1].runs[0];
    if (!are_related)
        warning_add(
            &sheet, "unrelated",
            text_copy(
                "These programs share no function, source file or name, so only their totals are compared."));
    check_endings(sides, &sheet);
    *is_sound = !sheet.row_count;

    const char *old_model = profile_string(before->profile, before->job.first_rank->cpu_model);
    const char *new_model = profile_string(after->profile, after->job.first_rank->cpu_model);
    if (strcmp(old_model, new_model) != 0)
        warning_add(&sheet, "cpu",
                    text_format("The CPUs differ: %s before, and %s after.", old_model, new_model));
    check_counts(sides, are_related, &sheet);
    if (are_related && !have_same_arguments(before, after))
        warning_add(&sheet, "arguments", text_copy("The commands' arguments differ."));
    check_crowding(sides, &sheet);
    return sheet;
}
