// Programs that compress harder than the job can afford.
#include "analysis/findings/rules/rules.h"
#include "core/file.h"
#include "core/match.h"

#include <ctype.h>
#include <stdlib.h>

// The levels and options are those of each program's manual page.
static const struct compressor {
    const char *name, *options;
    long usual_level, least_slow_level;
} compressors[] = {
    {"xz", "-1 -T0", 6, 4},
    {"gzip", "-1", 6, 4},
    {"pigz", "-1", 6, 4},
    {"zstd", "-3 -T0", 3, 16},
};

// The last level among the arguments holds. It is 0 if the program only unpacks, tests or lists.
static long level_of(const struct profile *profile, uint32_t command, long level)
{
    const char *word = profile_string(profile, command), *end = word + profile_string_size(profile, command);
    for (; word < end; word += strlen(word) + 1) {
        if (fits_pattern(word, "@(-*([cfkqv])[dtl]*([a-z])|--decompress|--test|--list)"))
            return 0;
        const char *digits = *word == '-' ? word + 1 + strspn(word + 1, "cefknqvz") : "";
        level = isdigit((unsigned char)*digits) ? strtol(digits, NULL, 10)
                : starts_with(word, "--fast")   ? 1
                : strcmp(word, "--best") == 0   ? 9
                                                : level;
    }
    return level;
}

struct effort {
    double cpu_s, serial_s; // of all its runs, and of the longest that had one thread at work
};

// One that writes more than it reads is decompressing. Where it is the whole job and was given a level, a
// small file is the aim.
static struct effort measure_effort(const struct analysis *analysis, const struct compressor *compressor)
{
    const struct profile *profile = analysis->profile;
    struct effort effort = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process_account *process = &analysis->processes[id];
        uint32_t command = profile_process(profile, id)->command;
        if (process->use && process->use->written_bytes > 0 &&
            process->use->written_bytes < 0.9 * (double)process->use->read_bytes &&
            strcmp(path_name(profile_string(profile, command)), compressor->name) == 0 &&
            level_of(profile, command, compressor->usual_level) >= compressor->least_slow_level &&
            !(command == analysis->job.first_rank->command && level_of(profile, command, 0) > 0)) {
            effort.cpu_s += (double)process->cpu_us / 1e6;
            effort.serial_s =
                fmax(effort.serial_s, process->use->threads <= 2 ? (double)process->cpu_us / 1e6 : 0);
        }
    }
    return effort;
}

bool judge_slow_compressor(struct evidence *evidence, struct finding *finding)
{
    for (const struct compressor *each = compressors; each < compressors + COUNT_OF(compressors); each++) {
        struct effort effort = measure_effort(evidence->analysis, each);
        double cpu_s = effort.cpu_s;
        // Beside a stage with many threads, it can hold up the job with a small share of the CPU time.
        if (effort.serial_s < 0.8 * evidence->run_s &&
            (cpu_s < 0.5 * evidence->cpu_s || cpu_s * evidence->stretch < 0.4 * evidence->wall_s))
            continue;
        finding->seconds = fmax(effort.serial_s, evidence_wall_s(evidence, cpu_s));
        finding->text = text_format("%.0f%% of the CPU time goes to compressing with %s.",
                                    evidence_percent(evidence, cpu_s), each->name);
        finding->advice = text_format("If a larger file is acceptable, give %s `%s` in place of any other "
                                      "level. With tar, use -I '%s %s'.",
                                      each->name, each->options, each->name, each->options);
        return true;
    }
    return false;
}
