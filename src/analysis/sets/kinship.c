// A run that fails at once has little but its command to be known by, and one that a wrapper starts has
// little but its code. So each has several marks, and one that they share makes two runs kin.
#include "analysis/sets/kinship.h"

#include "analysis/figures.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"

#include <ctype.h>

// Digits tell the tasks apart, and one version from the next.
static uint64_t mix_name(uint64_t hash, const char *name)
{
    for (; *name; name++)
        hash = isdigit((unsigned char)*name) ? hash : hash_mix(hash, (uint8_t)*name);
    return hash;
}

// A program's name, and an interpreter's script: its first word that is no option.
static uint64_t mark_of_command(const struct profile *profile, uint32_t command)
{
    const char *words = profile_string(profile, command),
               *end = words + profile_string_size(profile, command);
    uint64_t mark = mix_name(1, path_name(words));
    if (program_kind_of(path_name(words)) == PROGRAM_OTHER)
        return mark;
    for (const char *word = words + strlen(words) + 1; word < end; word += strlen(word) + 1)
        if (*word != '-' || starts_with(word, "--file=")) // which is how Rscript passes it on to R
            return mix_name(mark, strchr(word, ' ') ? word : path_name(word));
    return mark;
}

static uint64_t mark_of_busiest(const struct analysis *analysis)
{
    uint32_t busiest = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_PROCESS); id++)
        busiest = analysis->processes[id].sampled_us > analysis->processes[busiest].sampled_us ? id : busiest;
    return busiest ? mark_of_command(analysis->profile, profile_process(analysis->profile, busiest)->command)
                   : 0;
}

static uint64_t mark_of_code(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    const struct stack_account *hottest = analysis->stacks;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        hottest = analysis->stacks[id].self_us > hottest->self_us ? &analysis->stacks[id] : hottest;
    const struct frame *frame = profile_frame(profile, hottest->own_frame);
    if (!frame->file)
        return 0;
    uint64_t mark = mix_name(hash_mix(2, frame->line), function_name(profile, frame->function));
    return mix_name(mark, path_name(profile_string(profile, profile_file(profile, frame->file)->path)));
}

void kinship_mark(const struct analysis *analysis, uint64_t marks[RUN_MARKS])
{
    marks[0] = mark_of_command(analysis->profile, analysis->job.first_rank->command);
    marks[1] = mark_of_busiest(analysis);
    marks[2] = mark_of_code(analysis);
}

struct family {
    size_t parent, runs;
    double cpu_s;
};

static size_t head_of(struct family *families, size_t member)
{
    while (families[member].parent != member)
        member = families[member].parent = families[families[member].parent].parent;
    return member;
}

// By run. The caller frees it.
static struct family *join_families(const run_list *runs)
{
    struct bearer {
        uint64_t mark;
        size_t run;
    };
    struct family *families = alloc_zeroed(runs->count, sizeof *families);
    AUTO(table_free) struct table bearers = TABLE_OF(struct bearer, run);
    for (size_t i = 0; i < runs->count; i++) {
        families[i].parent = i;
        for (const uint64_t *mark = runs->items[i]->marks; mark < runs->items[i]->marks + RUN_MARKS; mark++) {
            bool is_new;
            struct bearer *bearer = table_upsert(&bearers, mark, &is_new);
            if (*mark && !is_new)
                families[head_of(families, bearer->run)].parent = i;
            bearer->run = i;
        }
    }
    return families;
}

void kinship_leave_out_others(const run_list *runs, struct run_texts *texts)
{
    AUTO(alloc_free) struct family *families = join_families(runs);
    const struct family *largest = families;
    for (size_t i = 0; i < runs->count; i++) {
        struct family *family = &families[head_of(families, i)];
        family->runs++;
        family->cpu_s += fmax(0, runs->items[i]->figures[RUN_CPU]);
        if (family->runs > largest->runs || (family->runs == largest->runs && family->cpu_s > largest->cpu_s))
            largest = family;
    }
    for (size_t i = 0; i < runs->count; i++) {
        size_t head = head_of(families, i);
        if (&families[head] == largest)
            continue;
        AUTO(buffer_free) struct buffer command = {0};
        figure_append_command(&command, texts->strings, runs->items[head]->command.id);
        run_set_cause(runs->items[i], texts, WHY_UNRELATED, "another program, as in `%.80s`", command.bytes);
    }
}
