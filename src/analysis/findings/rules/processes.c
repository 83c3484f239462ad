// Work that is shared among processes, or could be.
#include "analysis/findings/rules/rules.h"
#include "base/clock.h"
#include "core/file.h"
#include "core/match.h"

#include <string.h>

static double life_s(const struct analysis *analysis, uint32_t process)
{
    const struct process_use *use = analysis->processes[process].use;
    return use ? (double)since(profile_process(analysis->profile, process)->start_us, use->time_us) / 1e6 : 0;
}

static bool is_make(const char *command)
{
    return strcmp(path_name(command), "make") == 0 || strcmp(path_name(command), "gmake") == 0;
}

static bool asks_for_jobs(const struct profile *profile, uint32_t command)
{
    const char *word = profile_string(profile, command), *end = word + profile_string_size(profile, command);
    for (; word < end; word += strlen(word) + 1)
        if (starts_with(word, "--jobs") || (word[0] == '-' && word[1 + strspn(word + 1, "Beikrsw")] == 'j'))
            return true;
    return false;
}

struct make {
    uint64_t pid;
    double commands, commands_s, longest_s;
};

bool judge_serial_make(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    double cores = floor(analysis->job.cpu_limit_percent / 100);
    if (analysis->job.rank_count > 1 || !(cores >= 2) ||
        evidence->cpu_s < evidence->wall_s / evidence->stretch / 2 ||
        evidence->cpu_s * evidence->stretch > 1.3 * evidence->wall_s)
        return false;
    AUTO(table_free) struct table makes = TABLE_OF(struct make, commands);
    struct make worst = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(profile, id);
        if (!is_make(profile_string(profile, process->command)))
            continue;
        if (asks_for_jobs(profile, process->command))
            return false;
        table_upsert(&makes, &(uint64_t){process->pid}, NULL);
    }
    for (uint32_t id = 1; makes.count && id < profile_count(profile, ROW_PROCESS); id++) {
        uint64_t parent = profile_process(profile, id)->parent_pid;
        double time_s = life_s(analysis, id);
        if (time_s < 0.01 || !table_find(&makes, &parent))
            continue;
        struct make *make = table_upsert(&makes, &parent, NULL);
        *make = (struct make){parent, make->commands + 1, make->commands_s + time_s,
                              fmax(make->longest_s, time_s)};
        worst = make->commands_s - make->longest_s > worst.commands_s - worst.longest_s ? *make : worst;
    }
    finding->seconds = worst.commands_s - fmax(worst.longest_s, worst.commands_s / cores);
    if (worst.commands < 4 || finding->seconds < 0.25 * evidence->wall_s)
        return false;
    finding->text = text_format("make ran %s commands one after another, and the job may use %.0f cores.",
                                figure_count(worst.commands).text, cores);
    finding->advice = text_format("Run `make -j%.0f`, or set MAKEFLAGS=-j%.0f.", cores, cores);
    return true;
}

// By stack, the user's line that called mclapply, if it runs in a worker that got its tasks beforehand. The
// others are forked by mcparallel (R's src/library/parallel/R/unix/mclapply.R).
static uint32_t *find_prescheduled(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint32_t *callers = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *callers);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct function *function = profile_function(profile, stack_tip(profile, id)->function);
        const char *name = function->language == LANGUAGE_R ? profile_string(profile, function->name) : "";
        callers[id] = strcmp(name, "mclapply") == 0     ? analysis->stacks[id].own_frame
                      : strcmp(name, "mcparallel") == 0 ? 0
                                                        : callers[profile_stack(profile, id)->parent];
    }
    return callers;
}

// The workers of one call, which live at the same time.
struct batch {
    uint32_t own_frame;
    double workers, work_s, most_s, end_s;
};

static double loss_of(const struct batch *batch)
{
    return batch->workers > 1 ? batch->most_s - batch->work_s / batch->workers : 0;
}

bool judge_uneven_workers(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    if (!evidence_activities(evidence)->has_scripts || analysis->job.rank_count > 1)
        return false;
    AUTO(alloc_free) uint32_t *callers = find_prescheduled(analysis);
    AUTO(alloc_free) uint32_t *frames = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *frames);
    AUTO(table_free) struct table parents = SET_OF(uint32_t);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        if (callers[sample->stack])
            frames[profile_thread(profile, sample->thread)->process] = callers[sample->stack];
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++)
        if (frames[id])
            table_insert(&parents, &profile_process(profile, id)->parent_pid);

    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    struct batch batch = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(profile, id);
        if (!frames[id] || table_find(&parents, &process->pid))
            continue;
        double start_s = (double)process->start_us / 1e6,
               work_s = (double)analysis->processes[id].cpu_us / 1e6;
        if (start_s > batch.end_s || frames[id] != batch.own_frame) {
            line_vote_add(&vote, batch.own_frame, loss_of(&batch));
            batch = (struct batch){frames[id]};
        }
        batch = (struct batch){batch.own_frame, batch.workers + 1, batch.work_s + work_s,
                               fmax(batch.most_s, work_s), fmax(batch.end_s, start_s + life_s(analysis, id))};
    }
    line_vote_add(&vote, batch.own_frame, loss_of(&batch));
    if (vote.seconds < 0.2 * evidence->run_s)
        return false;
    finding->seconds = vote.seconds;
    finding_at_frame(finding, evidence, vote.frame);
    finding->text =
        text_format("mclapply divides its tasks before they start. The busiest worker works for %s s "
                    "longer than the mean, while the others have finished.",
                    figure_seconds(vote.seconds).text);
    finding->advice =
        text_copy("Give mclapply the argument mc.preschedule = FALSE. It then forks for each task, so "
                  "there should be more tasks than cores, of 0.1 s or more.");
    return true;
}
