#include "analysis/gpu/startup.h"

#include "analysis/place.h"
#include "base/words.h"
#include "core/alloc.h"

// The outermost decides: a compiler imports its parts.
uint8_t *startup_of_stacks(const struct profile *profile)
{
    AUTO(alloc_free) uint8_t *of_function = alloc_zeroed(profile_count(profile, ROW_FUNCTION), 1);
    AUTO(alloc_free) bool *compiles = alloc_zeroed(profile_count(profile, ROW_MODULE), sizeof *compiles);
    for (uint32_t id = 1; id < profile_count(profile, ROW_MODULE); id++)
        compiles[id] = library_compiles_kernels(module_path(profile, id));
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++) {
        const struct function *function = profile_function(profile, id);
        if (function->flags & FUNCTION_IMPORT)
            of_function[id] = STARTUP_IMPORTING;
        else if (compiles[function->module] ||
                 (function->language == LANGUAGE_PYTHON &&
                  code_compiles_kernels(function_name(profile, id),
                                        cell_file(profile, function->file).text ?: "")))
            of_function[id] = STARTUP_COMPILING;
    }
    uint8_t *of_stack = alloc_zeroed(profile_count(profile, ROW_STACK), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        of_stack[id] =
            of_stack[profile_stack(profile, id)->parent] ?: of_function[stack_tip(profile, id)->function];
    return of_stack;
}

static enum compiler compiler_of(const struct profile *profile, const uint8_t *of_stack, uint32_t stack)
{
    while (of_stack[profile_stack(profile, stack)->parent])
        stack = profile_stack(profile, stack)->parent;
    if (profile_function(profile, stack_tip(profile, stack)->function)->language == LANGUAGE_PYTHON)
        return COMPILER_FRAMEWORK;
    const struct frame *caller = stack_tip(profile, profile_stack(profile, stack)->parent);
    const char *path = module_path(profile, profile_function(profile, caller->function)->module);
    return text_after(path_name(path), "libcudnn")     ? COMPILER_CUDNN
           : text_after(path_name(path), "libcuda.so") ? COMPILER_DRIVER
                                                       : COMPILER_PROGRAM;
}

static bool *find_gpu_processes(const struct profile *profile)
{
    bool *has_work = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *has_work);
    TABLE_EACH (const struct tally, tally, &profile->tables[ROW_TALLY])
        has_work[profile_thread(profile, tally->thread)->process] |= tally->kind == TALLY_GPU_WORK;
    return has_work;
}

struct startups startups_find(const struct analysis *analysis)
{
    struct stay {
        uint32_t thread, slice;
        double us[STARTUP_KINDS];
    };
    const struct profile *profile = analysis->profile;
    const struct bins *slices = &analysis->slices;
    struct startups startups = {startup_of_stacks(profile), slices,
                                alloc_zeroed(bins_count(slices), sizeof *startups.slices_us)};
    AUTO(alloc_free) bool *has_work = find_gpu_processes(profile);
    AUTO(alloc_free) uint64_t *frames_us = alloc_zeroed(profile_count(profile, ROW_FRAME), sizeof *frames_us);
    uint64_t compilers_us[COMPILERS] = {0};
    AUTO(table_free) struct table stays = TABLE_OF(struct stay, us);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        uint8_t kind = startups.of_stack[sample->stack];
        if (!kind || sample->event || !has_work[profile_thread(profile, sample->thread)->process])
            continue;
        struct stay key = {sample->thread, bin_of_thread_row(slices, sample->thread, sample->time_us)};
        ((struct stay *)table_upsert(&stays, &key, NULL))->us[kind] += (double)sample->weight;
        if (kind != STARTUP_COMPILING)
            continue;
        uint32_t frame = analysis->stacks[sample->stack].own_frame;
        if (frame && (frames_us[frame] += sample->weight) > frames_us[startups.compiling_frame])
            startups.compiling_frame = frame;
        enum compiler compiler = compiler_of(profile, startups.of_stack, sample->stack);
        if ((compilers_us[compiler] += sample->weight) > compilers_us[startups.compiler])
            startups.compiler = compiler;
    }
    TABLE_EACH (const struct stay, stay, &stays)
        for (int kind = STARTUP_IMPORTING; kind < STARTUP_KINDS; kind++) {
            double *most_us = &startups.slices_us[stay->slice][kind],
                   more_us = fmax(stay->us[kind] - *most_us, 0);
            startups.seconds[kind] += more_us / 1e6;
            *most_us += more_us;
        }
    return startups;
}

void startups_free(struct startups *startups)
{
    alloc_free(&startups->of_stack);
    free(startups->slices_us);
}

double startups_us_within(const struct startups *startups, struct when when)
{
    double time_us = 0;
    for (struct overlap part = overlaps_of(startups->slices, when); overlap_next(&part);) {
        const double *us = startups->slices_us[part.bin];
        time_us += (us[STARTUP_IMPORTING] + us[STARTUP_COMPILING]) * part.time_us /
                   fmax(bin_span_us(startups->slices, part.bin), 1);
    }
    return time_us;
}
