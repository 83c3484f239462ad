// The time that Python and R take to load packages.
#include "analysis/findings/rules/rules.h"

#include <string.h>

// Each start of an interpreter imports everything again. A pool's workers do so at the same time.
static bool judge_many_starts(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    const struct stack_activity *stacks = evidence_activities(evidence)->stacks;
    AUTO(table_free) struct table importers = SET_OF(uint32_t);
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    double import_s = 0, lives_us = 0;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (!stacks[sample->stack].is_in_import || sample->state != STATE_RUNNING || sample->event)
            continue;
        import_s += (double)sample->weight / 1e6;
        line_vote_add(&vote, analysis->stacks[sample->stack].own_frame, (double)sample->weight / 1e6);
        const struct thread *thread = profile_thread(profile, sample->thread);
        if (table_insert(&importers, &thread->process))
            lives_us += (double)analysis->threads[sample->thread].end_us - (double)thread->start_us;
    }
    double starts = (double)importers.count / analysis->job.rank_count;
    double at_once = ceil(lives_us / analysis->job.rank_wall_us);
    if (starts < 4 * fmax(1, at_once) || !vote.frame || !evidence_reaches(evidence, import_s, 0.3))
        return false;
    finding->seconds = evidence_wall_s(evidence, import_s) * (1 - at_once / starts);
    finding_at_frame(finding, evidence, vote.frame);
    finding->text =
        text_format("%.0f%% of the CPU time goes to importing packages, in each of %s processes.",
                    evidence_percent(evidence, import_s), figure_count((double)importers.count).text);
    finding->advice = text_copy("Start the script once, and loop over the inputs inside it.");
    return true;
}

struct package {
    char name[64];
    bool is_used; // outside an import
};

// By function, the index of its installed Python package, plus 1.
static uint32_t *find_packages(const struct profile *profile, struct table *packages)
{
    static const char folder[] = "-packages/";
    uint32_t *numbers = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *numbers);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++) {
        const struct function *function = profile_function(profile, id);
        const char *name = strstr(cell_file(profile, function->file).text ?: "", folder)
                               ?: strstr(cell_module(profile, function->module).text ?: "", folder);
        if (!name)
            continue;
        struct package key = {0};
        name += strlen(folder);
        memcpy(key.name, name, MIN(strcspn(name, "/."), sizeof key.name - 1));
        const struct package *package = table_upsert(packages, key.name, NULL);
        numbers[id] = (uint32_t)(package - (const struct package *)packages->rows) + 1;
    }
    return numbers;
}

// The packages at both ends of the part of a stack that lies below the user's line.
struct reach {
    uint32_t outermost, innermost;
};

// A job that is little more than a quick import uses the package too briefly for a sample to show it.
static bool judge_unused(struct evidence *evidence, struct finding *finding)
{
    static const double least_import_s = 0.2;
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    const struct stack_activity *stacks = evidence_activities(evidence)->stacks;
    AUTO(table_free) struct table table = TABLE_OF(struct package, is_used);
    AUTO(alloc_free) uint32_t *numbers = find_packages(profile, &table);
    struct package *packages = table.rows;
    AUTO(alloc_free) struct reach *reaches = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *reaches);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        uint32_t number = numbers[stack_tip(profile, id)->function];
        struct reach above = reaches[stack->parent];
        if (analysis->stacks[id].own_frame != stack->frame)
            reaches[id] = (struct reach){above.outermost ?: number, number ?: above.innermost};
        if (number && !stacks[id].is_in_import && analysis->stacks[id].own_frame)
            packages[number - 1].is_used = true;
    }
    AUTO(alloc_free) double *unused_s = alloc_zeroed(table.count + 1, sizeof *unused_s);
    AUTO(alloc_free) uint32_t *frames = alloc_zeroed(table.count + 1, sizeof *frames);
    uint32_t worst = 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        struct reach reach = reaches[id];
        if (!reach.outermost || !analysis->stacks[id].own_frame || packages[reach.outermost - 1].is_used ||
            packages[reach.innermost - 1].is_used)
            continue;
        unused_s[reach.outermost] += (double)analysis->stacks[id].self_us / 1e6;
        frames[reach.outermost] = frames[reach.outermost] ?: analysis->stacks[id].own_frame;
        worst = unused_s[reach.outermost] > unused_s[worst] ? reach.outermost : worst;
    }
    if (!worst || unused_s[worst] < least_import_s || !evidence_reaches(evidence, unused_s[worst], 0.25))
        return false;
    finding->seconds = evidence_wall_s(evidence, unused_s[worst]);
    finding_at_frame(finding, evidence, frames[worst]);
    finding->text =
        text_format("%.0f%% of the CPU time goes to importing %s, and no sample fell in it afterwards.",
                    evidence_percent(evidence, unused_s[worst]), packages[worst - 1].name);
    finding->advice = text_copy("If this run does not need it, move the import into the function that does.");
    return true;
}

bool judge_heavy_imports(struct evidence *evidence, struct finding *finding)
{
    return evidence_activities(evidence)->has_scripts &&
           (judge_many_starts(evidence, finding) || judge_unused(evidence, finding));
}
