#include "analysis/mpi/stacks.h"

#include "core/alloc.h"
#include "core/file.h"

#include <fnmatch.h>

static uint8_t machinery_of(const char *name)
{
    static const struct {
        const char *pattern;
        enum machinery kind;
    } known[] = {
        {"mpirun*", MACHINERY_LAUNCHER},     {"mpiexec*", MACHINERY_LAUNCHER},
        {"hydra_*", MACHINERY_LAUNCHER},     {"orterun", MACHINERY_LAUNCHER},
        {"orted", MACHINERY_LAUNCHER},       {"prte*", MACHINERY_LAUNCHER},
        {"srun", MACHINERY_LAUNCHER},        {"libmpi*", MACHINERY_LIBRARY},
        {"libopen-pal*", MACHINERY_LIBRARY}, {"libopen-rte*", MACHINERY_LIBRARY},
        {"libpmi*", MACHINERY_LIBRARY},      {"libucs.*", MACHINERY_LIBRARY},
        {"libfabric.*", MACHINERY_LIBRARY},  {"libpsm*", MACHINERY_LIBRARY},
        {"libhcoll.*", MACHINERY_LIBRARY},   {"mca_*", MACHINERY_LIBRARY},
        {"libcuda.*", MACHINERY_LIBRARY},    {"libcupti.*", MACHINERY_LIBRARY},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (fnmatch(known[i].pattern, name, 0) == 0)
            return known[i].kind;
    return 0;
}

uint8_t *machinery_find(const struct profile *profile)
{
    AUTO(alloc_free) uint8_t *by_module = alloc_zeroed(profile_count(profile, ROW_MODULE), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_MODULE); id++)
        by_module[id] = machinery_of(path_name(profile_string(profile, profile_module(profile, id)->path)));
    uint8_t *by_stack = alloc_zeroed(profile_count(profile, ROW_STACK), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        by_stack[id] = by_stack[profile_stack(profile, id)->parent] |
                       by_module[profile_function(profile, stack_tip(profile, id)->function)->module];
    return by_stack;
}

bool machinery_owns(const struct analysis *analysis, const uint8_t *machinery, uint32_t thread,
                    uint32_t stack)
{
    if (analysis->stacks[stack].own_frame || stack_mpi_function(analysis->profile, stack))
        return false;
    if (fnmatch("sonde-*", profile_string(analysis->profile, analysis->threads[thread].name), 0) == 0)
        return !analysis->threads[thread].is_main;
    return machinery[stack] & MACHINERY_LAUNCHER || (machinery[stack] && !analysis->threads[thread].is_main);
}
