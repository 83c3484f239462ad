// sonde run: profiles a command. It is what sonde does when no command is named.
#include "cli/counter_choices.h"
#include "cli/parse.h"
#include "output/report/page.h"
#include "output/report/summary/summary.h"
#include "profile/folder/repeats.h"
#include "record/launch/counters.h"
#include "record/launch/gpu_probes.h"
#include "record/launch/headroom.h"
#include "record/launch/ranks/relaying.h"
#include "record/launch/repeat.h"
#include "record/launch/spawn.h"
#include "record/launch/supervise.h"

#include <stdlib.h>
#include <string.h>

#define SETTING(member) offsetof(struct launch_options, member)

static void list_gpu_traces(const struct option *option, choice_list *choices)
{
    (void)option;
    choices_add(choices, "auto", "all if that is cheap, otherwise a sample");
    choices_add(choices, "all", "all, whatever it costs");
}

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, SETTING(output), "PROFILE", "the folder to save the profile in"},
    {"quiet", 'q', OPTION_FLAG, SETTING(is_quiet), NULL, "print no summary"},
    {"repeat", 0, OPTION_NUMBER, SETTING(runs), "N", "run N times, so that `sonde diff` sees the noise", 1,
     MOST_RUNS},
    {"rate", 0, OPTION_NUMBER, SETTING(rate_hz), "HZ",
     "samples for each second of CPU time (default: the scheduler's tick)", 1, 10000},
    {"counters", 0, OPTION_TEXT, SETTING(counters), "LIST",
     "count events, or the groups that `sonde doctor` lists", .list_choices = list_groups_and_events},
    {"sample-on", 0, OPTION_TEXT, SETTING(sample_on), "EVENT",
     "find the lines where an event happens, such as page-faults", .list_choices = list_events},
    {"sample-every", 0, OPTION_NUMBER, SETTING(sample_period), "N", "take a sample for every N of that event",
     1, UINT32_MAX},
    {"own", 0, OPTION_DIRECTORIES, SETTING(own_directories), "DIR", "count only files under DIR as your own"},
    {"no-source", 0, OPTION_FLAG, SETTING(omits_source), NULL, "keep source text out of the profile"},
    {"no-file-trace", 0, OPTION_FLAG, SETTING(omits_file_trace), NULL,
     "do not count reads and writes by file"},
    {"gpu-trace", 0, OPTION_CHOICE, SETTING(gpu_trace), "WHICH", "which launches on a GPU to time",
     .list_choices = list_gpu_traces},
    {"no-gpu-trace", 0, OPTION_FLAG, SETTING(omits_gpu_trace), NULL,
     "leave CUPTI and NVTX alone; GPU use is still read"},
    {"no-memory-trace", 0, OPTION_FLAG, SETTING(omits_memory_trace), NULL,
     "do not measure memory by line; total memory is still read"},
    {"calls", 0, OPTION_FLAG, SETTING(counts_calls), NULL, "count every call of a Python function"},
    {"interpreter-frames", 0, OPTION_FLAG, SETTING(keeps_interpreter_frames), NULL,
     "keep Python's and R's own C functions in the stacks"},
    {"r-lines", 0, OPTION_FLAG, SETTING(keeps_r_source), NULL,
     "turn on R's keep.source, for more exact lines"},
    {"relayed", 0, OPTION_TEXT, SETTING(relayed)},
    {NULL},
};

static bool is_where_expected(const struct launch_options *launch, const char *folder)
{
    return launch->output ? strcmp(folder, launch->output) == 0 : !strchr(folder, '/');
}

static void print_result(const struct launch_options *launch, const struct launch_result *result)
{
    if (result->has_avoided_disk && result->speaks)
        page_tell(STYLE_PLAIN,
                  "sonde: the profile is saved elsewhere, since its disk did not answer at the start");
    if (result->profile) {
        summary_print_after_run(result->profile, result->folder, stderr);
        if (launch->runs > 1 && !result->wait_status)
            (void)fprintf(stderr, "That was the first of %u runs; `sonde diff` uses them all.\n",
                          launch->runs);
        return;
    }
    if (result->trouble)
        page_tell(STYLE_PLAIN, "sonde: %s", result->trouble->message);
    else if (result->speaks && !is_where_expected(launch, result->folder))
        page_tell(STYLE_PLAIN, "sonde: the profile is in %s", result->folder);
}

static void print_launches(const struct script_launches *launches)
{
    if (!launches->profile)
        return;
    if (launches->count > 1)
        (void)fprintf(
            stderr,
            "\nIt started %u launches, each with its own profile in the same folder. This was the longest.\n",
            launches->count);
    summary_print_after_run(launches->profile, launches->folder, stderr);
}

// The settings point into `words` afterwards.
static struct error *take_relayed(struct launch_options *launch, struct buffer *words)
{
    struct error *err = relaying_decode(launch->relayed, &launch->relayed_launch_id, words);
    AUTO(vec_free) VEC(char *) arguments = {0};
    VEC_PUSH(&arguments, "sonde");
    for (size_t at = 0; at < words->size; at += strlen(words->bytes + at) + 1)
        VEC_PUSH(&arguments, words->bytes + at);
    VEC_PUSH(&arguments, NULL);
    struct command without_variables = run_command;
    without_variables.reads_variables = false;
    return err ? err : parse_words(&without_variables, arguments.items, launch, &(struct common_settings){0});
}

static struct error *run(void *settings, char **command, int *status)
{
    const char *tool = gpu_tool_around();
    if (tool) {
        page_tell(STYLE_PLAIN, "sonde: nothing is profiled under %s; `sonde %s ...` has both at once", tool,
                  tool);
        return spawn_in_place(command, status);
    }
    struct launch_options *launch = settings;
    AUTO(error_free) struct error *no_room = headroom_check();
    if (no_room) {
        page_tell(STYLE_PLAIN, "sonde: nothing is profiled: %s", no_room->message);
        if (launch->relayed)
            relaying_clear(command);
        return spawn_in_place(command, status);
    }
    // As a variable it is only a default, which a relay hands on as an option.
    if (launch->sample_period && !launch->sample_on && !launch->relayed && !getenv("SONDE_SAMPLE_EVERY")) {
        *status = EXIT_USAGE;
        return error_new("--sample-every counts the event of --sample-on; for time, give a --rate");
    }
    AUTO(buffer_free) struct buffer relayed = {0}, spelled = {0};
    struct error *err = launch->relayed ? take_relayed(launch, &relayed) : NULL;
    options_spell(options, launch, &spelled);
    launch->spelled = spelled;
    struct launch_result result = {0};
    if (!err && (err = counters_check(launch)))
        *status = EXIT_USAGE;
    if (!err)
        err = (launch->runs > 1 && !launch->relayed ? repeat_run : launch_run)(launch, command, &result,
                                                                               status);
    if (err)
        return err;
    print_result(settings, &result);
    print_launches(&result.launches);
    launch_result_free(&result);
    *status = supervise_end_like(result.wait_status);
    return NULL;
}

static const struct example examples[] = {
    {"sonde ./app input.dat", "a summary when it ends, and a saved profile"},
    {"sonde -o before.sonde --quiet ./app", "name the profile, and print nothing"},
    {"sonde python3 train.py", "script lines and native code together"},
    {"mpirun -n 2 sonde ./app", "every rank, in one profile"},
    {"sonde --counters os ./app", "count faults and switches too"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .usage = "[OPTIONS] [--] COMMAND [ARGUMENT...]",
    .summary = "Run a command, and tell why it is slow.",
    .examples = examples,
    .statuses = run_statuses,
    .operands = OPERANDS_JOB,
    .options = options,
    .reads_variables = true,
    .settings_size = sizeof(struct launch_options),
    .run = run,
};
