#include "analysis/runs/marks.h"

#include "analysis/place.h"
#include "base/hash.h"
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

void marks_take(const struct analysis *analysis, uint64_t marks[RUN_MARKS])
{
    marks[0] = mark_of_command(analysis->profile, analysis->job.first_rank->command);
    marks[1] = mark_of_busiest(analysis);
    marks[2] = mark_of_code(analysis);
}

bool marks_agree(const uint64_t first[RUN_MARKS], const uint64_t second[RUN_MARKS])
{
    for (size_t i = 0; i < RUN_MARKS; i++)
        for (size_t j = 0; j < RUN_MARKS; j++)
            if (first[i] && first[i] == second[j])
                return true;
    return false;
}
