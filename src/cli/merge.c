// sonde merge: folds very many ranks into one file.
#include "profile/folder/merge.h"

#include "analysis/figures.h"
#include "base/clock.h"
#include "cli/command.h"
#include "core/alloc.h"
#include "output/report/page.h"
#include "profile/find.h"
#include "profile/format.h"
#include "record/launch/ranks/placement.h"

#include <unistd.h>

#define SILENT_NS NS_PER_S
#define REDRAW_NS (100 * NS_PER_MS)
#define LOG_INTERVAL_NS (5 * NS_PER_S)

static struct {
    uint64_t due_ns;
    bool is_drawn;
} progress;

// A terminal gets one line that is drawn again, and a log gets a new line now and then.
static void show_progress(size_t done, size_t total)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns < progress.due_ns)
        return;
    progress.is_drawn = isatty(STDERR_FILENO);
    progress.due_ns = now_ns + (progress.is_drawn ? REDRAW_NS : LOG_INTERVAL_NS);
    (void)fprintf(stderr, "Merging: %zu%% read%c", 100 * done / total, progress.is_drawn ? '\r' : '\n');
}

static void print_outcome(const struct profile *profile, const char *path)
{
    VEC_EACH (problem, &profile->problems)
        page_tell(STYLE_ALARM, "Incomplete profile: %s", *problem);
    AUTO(page_close) struct page page = page_open(stdout);
    page.wraps = false;
    double ranks = profile_count(profile, ROW_RANK) - 1;
    page_say(&page, STYLE_PLAIN, "Merged %s %s into %s/" FORMAT_MERGED_FILE, figure_count(ranks).text,
             plural(ranks, "rank", "ranks"), path);
}

static struct error *merge(void *settings, char **operands, int *status)
{
    (void)settings;
    if (operands[0] && operands[1]) {
        *status = EXIT_USAGE;
        return error_new("merge takes one profile, but '%s' follows '%s'", operands[1], operands[0]);
    }
    AUTO(text_free) char *newest = NULL;
    struct error *err = operands[0] ? NULL : profile_find_newest(".", &newest);
    if (err)
        return err;

    // Tasks that do not know how many they are leave it all to the first.
    struct placement place = placement_find();
    if (place.rank && place.rank >= place.size)
        return NULL;
    struct merge_task task = {place.rank, MAX(place.size, 1), place.launch_id, show_progress};
    progress.due_ns = clock_ns(CLOCK_MONOTONIC) + SILENT_NS;
    AUTO(profile_free) struct profile *merged = NULL;
    err = profile_merge(newest ? newest : operands[0], &task, &merged);
    if (progress.is_drawn)
        (void)fputs("\033[K", stderr);
    if (merged)
        print_outcome(merged, newest ? newest : operands[0]);
    return err;
}

static const struct example examples[] = {
    {"sonde merge run.sonde", "alone"},
    {"mpirun -n 2 sonde merge run.sonde", "the tasks share the work, as under srun"},
    {0},
};

const struct command merge_command = {
    .name = "merge",
    .usage = "[PROFILE]",
    .summary = "Merge very many ranks into one file, which opens quickly.",
    .examples = examples,
    .statuses = usual_statuses,
    .operands = OPERANDS_PROFILES,
    .run = merge,
};
