#include "analysis/findings/activity.h"

#include "analysis/code/scripts.h"
#include "analysis/place.h"
#include "analysis/threads/waits.h"
#include "core/alloc.h"
#include "core/file.h"

#include "core/match.h"
#include <fnmatch.h>
#include <string.h>

// The first letters are compared here, since most names fail at once and fnmatch is slow to start.
static bool matches(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if ((strchr("*[", **patterns) || **patterns == *name) && fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

// The names are without the C library's prefixes.
static const struct {
    enum activity kind;
    const char *const *names;
} known_functions[] = {
    {ACTIVITY_ALLOCATING,
     LIST("malloc", "calloc", "realloc", "free", "cfree", "posix_memalign", "aligned_alloc", "memalign",
          "int_malloc", "int_free", "operator new*", "operator delete*")},
    {ACTIVITY_COPYING, LIST("memcpy*", "memmove*", "mempcpy*")},
    {ACTIVITY_TRANSFER, LIST("read", "write", "pread", "pwrite", "pread64", "pwrite64", "readv", "writev",
                             "read_nocancel", "write_nocancel", "lseek", "lseek64", "llseek")},
    {ACTIVITY_LOCKING, LIST("pthread_mutex_*lock*", "pthread_spin_*lock", "GOMP_atomic_*", "omp_unset_lock",
                            "kmpc_end_critical")},
    {ACTIVITY_YIELDING, LIST("sched_yield", "blas_thread_server")},
    {ACTIVITY_COLLECTING, LIST("[[]garbage collection]", "gc_collect_main", "PyGC_Collect")},
};

static const char *without_prefixes(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_"};
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]) + strspn(name + strlen(prefixes[i]), "_");
    return name;
}

enum library {
    LIBRARY_OTHER,
    LIBRARY_SYSTEM,
    LIBRARY_MATHS,
    LIBRARY_OPENMP,
    LIBRARY_BLAS,
    LIBRARY_TUNED_BLAS,
    LIBRARY_GPU_DRIVER
};

static enum library library_at(const char *path)
{
    const char *name = path_name(path);
    if (matches(LIST("libc.so*", "libc-2*", "libpthread*", "ld-*", "[[]vdso]", "libstdc++*"), name))
        return LIBRARY_SYSTEM;
    if (matches(LIST("libm.so*", "libm-2*"), name))
        return LIBRARY_MATHS;
    if (matches(LIST("libgomp*", "libomp.*", "libomp-*", "libiomp5*", "libnvomp*"), name))
        return LIBRARY_OPENMP;
    if (matches(LIST("libcuda.so*", "libcupti.so*"), name))
        return LIBRARY_GPU_DRIVER;
    if (matches(LIST("*openblas*", "*mkl*", "*blis*", "*atlas*", "*flexiblas*", "*libsci*", "*armpl*"), path))
        return LIBRARY_TUNED_BLAS;
    return matches(LIST("libblas.*", "libRblas.*", "librefblas*", "libgslcblas*"), name) ? LIBRARY_BLAS
                                                                                         : LIBRARY_OTHER;
}

// A tuned BLAS may have the reference's file name, but does its work in kernels, not in the routines that
// the standard names.
static bool is_reference_blas(enum library library, const char *name)
{
    if (library == LIBRARY_BLAS)
        return matches(LIST("[sdcz]*_", "cblas_*"), name);
    return library == LIBRARY_OTHER && matches(LIST("[sdcz]gemm_"), name);
}

static enum activity activity_of(const struct analysis *analysis, uint32_t id, enum library library)
{
    const struct profile *profile = analysis->profile;
    const struct function *function = profile_function(profile, id);
    const char *name = function_name(profile, id), *bare = without_prefixes(name);
    if (function->flags & FUNCTION_MPI)
        return ACTIVITY_MPI;
    if (analysis->is_own_file[function->file] ||
        (function_is_script(function) && !(function->flags & FUNCTION_MARKER)))
        return ACTIVITY_WORK;
    for (size_t i = 0; i < COUNT_OF(known_functions); i++)
        if (matches(known_functions[i].names, bare))
            return known_functions[i].kind;
    if (library != LIBRARY_OTHER && name_takes_mutex(name) && !strstr(name, "fcntl"))
        return ACTIVITY_LOCKING;
    if (library == LIBRARY_MATHS)
        return ACTIVITY_MATHS;
    if (library == LIBRARY_OPENMP)
        return ACTIVITY_OPENMP;
    return is_reference_blas(library, name) ? ACTIVITY_REFERENCE_BLAS : ACTIVITY_WORK;
}

// A call keeps its kind through the rest of its own library, and through the C library.
static void classify_stacks(const struct analysis *analysis, struct activities *activities)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) uint8_t *libraries = alloc_zeroed(profile_count(profile, ROW_MODULE), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_MODULE); id++)
        libraries[id] = library_at(profile_string(profile, profile_module(profile, id)->path));
    AUTO(alloc_free) uint8_t *kinds = alloc_zeroed(profile_count(profile, ROW_FUNCTION), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        kinds[id] = activity_of(analysis, id, libraries[profile_function(profile, id)->module]);

    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        uint32_t parent = profile_stack(profile, id)->parent, tip = stack_tip(profile, id)->function;
        const struct function *function = profile_function(profile, tip);
        struct stack_activity stack = activities->stacks[parent];
        bool is_inside =
            stack.kind != ACTIVITY_WORK && stack.kind != ACTIVITY_REFERENCE_BLAS &&
            !function_is_script(function) &&
            (libraries[function->module] == LIBRARY_SYSTEM ||
             function->module == profile_function(profile, stack_tip(profile, parent)->function)->module);
        if (stack.kind == ACTIVITY_OPENMP && !is_inside && !stack.team_function)
            stack.team_function = tip;
        stack.kind = is_inside ? stack.kind : kinds[tip];
        stack.is_in_gpu_driver = libraries[function->module] == LIBRARY_GPU_DRIVER ||
                                 (stack.is_in_gpu_driver && libraries[function->module] == LIBRARY_SYSTEM);
        if (stack.is_in_gpu_driver && stack.kind != ACTIVITY_YIELDING)
            stack.kind = ACTIVITY_WORK;
        stack.is_in_script |= function_is_script(function);
        activities->has_scripts |= stack.is_in_script;
        activities->stacks[id] = stack;
    }
}

struct activities *activities_measure(const struct analysis *analysis)
{
    uint32_t count = profile_count(analysis->profile, ROW_STACK);
    struct activities *activities = alloc_zeroed(1, sizeof *activities);
    activities->stacks = alloc_zeroed(count, sizeof *activities->stacks);
    classify_stacks(analysis, activities);
    struct line_vote votes[ACTIVITY_KINDS];
    for (int kind = 0; kind < ACTIVITY_KINDS; kind++)
        votes[kind] = LINE_VOTE;
    for (uint32_t id = 1; id < count; id++) {
        const struct stack_account *stack = &analysis->stacks[id];
        uint8_t kind = activities->stacks[id].kind;
        struct activity_total *total = &activities->totals[kind];
        if (!stack->self_us)
            continue;
        total->cpu_s += (double)stack->self_us / 1e6;
        uint32_t region = activities->stacks[id].team_function;
        if (kind != ACTIVITY_OPENMP &&
            analysis->is_own_file[profile_function(analysis->profile, region)->file])
            activities->own_team_s += (double)stack->self_us / 1e6;
        if (!total->stack || stack->self_us > analysis->stacks[total->stack].self_us)
            total->stack = id;
        line_vote_add(&votes[kind], stack->own_frame, (double)stack->self_us / 1e6);
    }
    for (int kind = 0; kind < ACTIVITY_KINDS; kind++) {
        activities->totals[kind].own_frame = votes[kind].frame;
        activities->totals[kind].own_s = votes[kind].seconds;
        line_vote_free(&votes[kind]);
    }
    return activities;
}

void activities_free(struct activities **activities)
{
    if (*activities)
        alloc_free(&(*activities)->stacks);
    alloc_free(activities);
}

void line_vote_add(struct line_vote *vote, uint32_t own_frame, double seconds)
{
    if (!own_frame)
        return;
    struct frame_votes *votes = table_upsert(&vote->frames, &(uint64_t){own_frame}, NULL);
    votes->seconds += seconds;
    if (votes->seconds > vote->seconds) {
        vote->frame = own_frame;
        vote->seconds = votes->seconds;
    }
}

void line_vote_free(struct line_vote *vote)
{
    table_free(&vote->frames);
}
