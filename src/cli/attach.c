// sonde attach: looks at a process, or a Slurm job, that is running already.
#include "base/clock.h"
#include "cli/command.h"
#include "core/match.h"
#include "output/report/summary/summary.h"
#include "output/report/where.h"
#include "record/attach/slurm/cluster.h"
#include "record/attach/where.h"

#include <stdlib.h>
#include <unistd.h>

enum { USUAL_SECONDS = 10, MOST_SECONDS = 1000000, BAR_WIDTH = 20 };

struct settings {
    struct attach_options attach;
    bool wants_where, wants_json;
    const char *job, *action;
};

static struct error *check_job(const char *text)
{
    return fits_pattern(text, "+([0-9])?([_+]+([0-9]))") ? NULL
                                                         : error_new("a job id looks like 1234 or 1234_7");
}

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"where", 'w', OPTION_FLAG, SETTING(wants_where), NULL,
     "only show where each thread is, and what it waits for"},
    {"json", 0, OPTION_FLAG, SETTING(wants_json), NULL, "with --where, print JSON"},
    {"job", 'j', OPTION_TEXT, SETTING(job), "ID", "all the ranks of a Slurm job, in place of a PID",
     .check = check_job},
    {"for", 0, OPTION_NUMBER, SETTING(attach.seconds), "SECONDS",
     "how long to profile (default: 10, or until Ctrl-C)", 1, MOST_SECONDS},
    {"output", 'o', OPTION_TEXT, SETTING(attach.output), "PROFILE", "the folder to save the profile in"},
    {"quiet", 'q', OPTION_FLAG, SETTING(attach.is_quiet), NULL, "print no progress and no summary"},
    {"rate", 0, OPTION_NUMBER, SETTING(attach.rate_hz), "HZ",
     "samples for each second of CPU time (default: the scheduler's tick)", 1, 10000},
    {"own", 0, OPTION_DIRECTORIES, SETTING(attach.own_directories), "DIR",
     "count only files under DIR as your own"},
    {"no-source", 0, OPTION_FLAG, SETTING(attach.omits_source), NULL, "keep source text out of the profile"},
    {ON_NODE_OPTION, 0, OPTION_TEXT, SETTING(action)},
    {0},
};

static bool shows_progress(const struct attach_options *attach)
{
    return !attach->is_quiet && isatty(STDERR_FILENO);
}

static void show_progress(const struct attach_options *attach, uint64_t elapsed_ns)
{
    if (!shows_progress(attach))
        return;
    uint64_t length_ns = attach->seconds * NS_PER_S;
    elapsed_ns = MIN(elapsed_ns, length_ns);
    (void)fprintf(stderr, "\r[%-*.*s] %ju of %u s; Ctrl-C stops sooner", BAR_WIDTH,
                  (int)(elapsed_ns * BAR_WIDTH / length_ns),
                  "====================", (uintmax_t)(elapsed_ns / NS_PER_S), attach->seconds);
}

static struct error *check_usage(const struct settings *settings, char **operands)
{
    if (settings->job ? *operands != NULL : !*operands || operands[1])
        return error_new("give one PID, or --job ID; `pgrep -lu $USER` lists your processes");
    if (!settings->job &&
        (!fits_pattern(*operands, "[1-9]*([0-9])") || strtoull(*operands, NULL, 10) > INT32_MAX))
        return error_new("'%s' is not a PID; `pgrep -lu $USER` lists your processes", *operands);
    if (settings->wants_json && !settings->wants_where)
        return error_new("--json is for --where; for a profile, run `sonde report --json` afterwards");
    if (settings->wants_where && (settings->attach.seconds || settings->attach.output))
        return error_new("--where looks once and saves nothing, so it takes no --for or --output");
    return NULL;
}

// The options that the nodes of a job need too.
static struct buffer spell_for_nodes(const struct settings *settings)
{
    struct settings kept = {settings->attach};
    kept.attach.output = NULL;
    struct buffer words = {0};
    options_spell(options, &kept, &words);
    return words;
}

static struct error *show_where(const struct settings *settings, const target_list *targets)
{
    AUTO(buffer_free) struct buffer spelled = spell_for_nodes(settings);
    json_auto_t *snapshot = settings->job ? NULL : where_take(targets, &settings->attach);
    struct error *err = settings->job ? cluster_snapshot(settings->job, &spelled, &snapshot) : NULL;
    if (err)
        return err;
    if (!json_array_size(json_object_get(snapshot, "threads")))
        return error_new("it has just ended");
    if (settings->wants_json) {
        json_dumpf(snapshot, stdout, JSON_INDENT(1) | JSON_ENSURE_ASCII);
        (void)putchar('\n');
        return NULL;
    }
    AUTO(page_close) struct page page = page_open(stdout);
    where_print(&page, snapshot);
    return NULL;
}

static struct error *record(struct settings *settings, const target_list *targets)
{
    struct attach_options *attach = &settings->attach;
    attach->seconds = attach->seconds ?: USUAL_SECONDS;
    if (!attach->is_quiet && !shows_progress(attach))
        page_tell(STYLE_PLAIN, "sonde: profiling for %u s", attach->seconds);
    AUTO(buffer_free) struct buffer spelled = spell_for_nodes(settings);
    AUTO(launch_result_free) struct launch_result result = {0};
    struct error *err = NULL;
    if (settings->job)
        err = cluster_record(settings->job, &spelled, attach, show_progress, &result);
    else
        session_record(targets, attach, show_progress, &result);
    if (shows_progress(attach))
        (void)fputs("\r\033[K", stderr);
    if (result.profile)
        summary_print_after_run(result.profile, result.folder, stdout);
    else if (!err && !result.trouble && !(attach->output && strcmp(attach->output, result.folder) == 0))
        page_tell(STYLE_PLAIN, "sonde: the profile is in %s", result.folder);
    return result.trouble ? error_new("%s", result.trouble->message) : err;
}

static struct error *attach(void *untyped_settings, char **operands, int *status)
{
    struct settings *settings = untyped_settings;
    if (settings->action)
        return cluster_serve(settings->action, operands, &settings->attach);
    struct error *err = check_usage(settings, operands);
    if (err) {
        *status = EXIT_USAGE;
        return err;
    }
    struct target target;
    if (!settings->job && (err = target_find((uint32_t)strtoul(*operands, NULL, 10), &target)))
        return err;
    target_list targets = {&target, !settings->job};
    return settings->wants_where ? show_where(settings, &targets) : record(settings, &targets);
}

static const struct example examples[] = {
    {"sleep 1 & sonde attach --where $!", "where it is now, and what it waits for"},
    {"sleep 2 & sonde attach --for 1 $!", "profile it for a second"},
    {0},
};

const struct command attach_command = {
    .name = "attach",
    .usage = "[OPTIONS] PID | --job ID",
    .summary = "Profile a job that is running already, or see where it is stuck.",
    .examples = examples,
    .statuses = usual_statuses,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = attach,
};
