#include "analysis/workers/family.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"

#include <sys/wait.h>

enum { SHORT_LIFE_US = 200000 };

struct image {
    uint32_t rank, pid;
    uint64_t start_us;
    uint32_t id;
};

static int in_order(const void *first, const void *second)
{
    const struct image *a = first, *b = second;
    return COMPARE(a->rank, b->rank) ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->start_us, b->start_us) ?: COMPARE(a->id, b->id);
}

typedef VEC(struct image) image_list;

// The process that had a pid at some time. Starts are not exact, so it may be one that started a little
// later.
static uint32_t owner_of(const image_list *images, uint32_t rank, uint32_t pid, uint64_t time_us)
{
    const struct image *all = images->items, wanted = {rank, pid, time_us, UINT32_MAX};
    size_t low = 0, high = images->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (in_order(&all[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && all[low - 1].rank == rank && all[low - 1].pid == pid)
        return all[low - 1].id;
    return low < images->count && all[low].rank == rank && all[low].pid == pid ? all[low].id : 0;
}

static void link_relatives(const struct analysis *analysis, const image_list *images, struct relative *family)
{
    const struct profile *profile = analysis->profile;
    VEC_EACH (image, images) {
        const struct process *process = profile_process(profile, image->id);
        const struct process_use *use = analysis->processes[image->id].use;
        struct relative *relative = &family[image->id];
        relative->end_us = use && use->ended ? use->time_us : analysis->job.ranks[image->rank].wall_us;
        if (process->parent_pid != process->pid)
            relative->parent = owner_of(images, image->rank, process->parent_pid, image->start_us);
        const struct image *before = image > images->items ? image - 1 : NULL;
        if (before && before->rank == image->rank && before->pid == image->pid &&
            family[before->id].end_us >= image->start_us) {
            relative->previous = before->id;
            family[before->id].next = image->id;
        }
    }
}

static void find_failures(const struct analysis *analysis, const image_list *images, struct relative *family)
{
    const struct profile *profile = analysis->profile;
    TABLE_EACH (const struct failure, failure, &profile->tables[ROW_FAILURE])
        family[owner_of(images, (uint32_t)failure->rank, failure->pid, failure->time_us)].status =
            failure->status;
    // Only sonde waits for a rank's first process. It starts at 0, and its last image is the one that ended.
    VEC_EACH (image, images) {
        const struct end *end = analysis->job.ranks[image->rank].end;
        if (end && end->ending != ENDING_UNWITNESSED && !image->start_us && !family[image->id].parent) {
            uint32_t last = image->id;
            while (family[last].next)
                last = family[last].next;
            family[last].status =
                end->ending == ENDING_EXIT ? W_EXITCODE(end->code & 0xff, 0) : end->code & 0x7f;
        }
    }
    family[0].status = 0;
}

// The main file of a Python package goes with its folder.
static const char *script_name(const char *path)
{
    const char *name = path_name(path);
    if (name == path || strcmp(name, "__main__.py") != 0)
        return name;
    const char *slash = memrchr(path, '/', (size_t)(name - path) - 1);
    return slash ? slash + 1 : path;
}

// Null if the code is on the command line.
static const char *find_script(const char *command, size_t size, enum program_kind kind, bool *is_module)
{
    for (const char *word = strchr(command, 0) + 1; word < command + size; word = strchr(word, 0) + 1) {
        if (starts_with(word, "--file="))
            return path_name(strchr(word, '=') + 1);
        if (fits_pattern(word, kind == PROGRAM_SCRIPTING ? "-*([a-z])[eE]" : "-*([a-zA-Z])c"))
            return NULL;
        *is_module |= strcmp(word, "-m") == 0;
        if (fits_pattern(word, kind == PROGRAM_SHELL ? "[-+]*([a-z])o" : "-[WX]") &&
            strchr(word, 0) + 1 < command + size)
            word = strchr(word, 0) + 1; // the option's value
        else if (*word && *word != '-')
            return script_name(word);
    }
    return NULL;
}

// The interpreter of this kind that started a process, by itself or through shells; or null.
static const struct relative *find_starter(const struct relative *family, uint32_t id, enum program_kind kind)
{
    for (int step = 0; step < MOST_GENERATIONS && family[id = family[id].parent].name; step++)
        if (program_kind_of(family[id].name) != PROGRAM_SHELL)
            return program_kind_of(family[id].name) == kind ? &family[id] : NULL;
    return NULL;
}

static void name_program(const struct analysis *analysis, struct relative *family, uint32_t id)
{
    const struct profile *profile = analysis->profile;
    const struct process *process = profile_process(profile, id);
    const struct process_use *use = analysis->processes[id].use;
    const char *command = profile_string(profile, process->command);
    struct relative *relative = &family[id];
    enum program_kind kind = program_kind_of(path_name(command));
    bool is_module = false;
    relative->name = *command ? path_name(command) : "[unknown]";
    relative->script =
        kind == PROGRAM_OTHER
            ? NULL
            : find_script(command, profile_string_size(profile, process->command), kind, &is_module);
    // Such as the workers of multiprocessing, joblib and R's parallel.
    const struct relative *starter =
        kind != PROGRAM_OTHER && kind != PROGRAM_SHELL && (is_module || !relative->script)
            ? find_starter(family, id, kind)
            : NULL;
    if (starter) {
        relative->name = starter->name;
        relative->script = starter->script;
    }
    // A fork that went without a word or a signal has run a program with no agent, between two polls.
    if (profile_rank(profile, process->rank)->flags & RANK_HAS_PROGRAMS && use && use->ended &&
        !use->has_exited && !relative->next && !WIFSIGNALED(relative->status) && relative->parent &&
        process->command == profile_process(profile, relative->parent)->command &&
        !analysis->processes[id].sampled_us && relative->end_us < process->start_us + SHORT_LIFE_US) {
        relative->name = "[too short to see]";
        relative->script = NULL;
    }
}

static int by_start(const void *first, const void *second)
{
    const struct image *a = first, *b = second;
    return COMPARE(a->start_us, b->start_us) ?: COMPARE(a->id, b->id);
}

struct relative *family_find(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct relative *family = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *family);
    AUTO(vec_free) image_list images = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(profile, id);
        VEC_PUSH(&images, (struct image){process->rank, process->pid, process->start_us, id});
    }
    VEC_SORT(&images, in_order);
    link_relatives(analysis, &images, family);
    find_failures(analysis, &images, family);

    VEC_SORT(&images, by_start);
    AUTO(table_free) struct table programs = SET_OF(uint64_t[2]);
    VEC_EACH (image, &images) {
        name_program(analysis, family, image->id);
        const char *name = family[image->id].name, *script = family[image->id].script ?: "";
        uint64_t key[] = {hash_bytes(name, strlen(name)), hash_bytes(script, strlen(script))};
        family[image->id].program = table_index(&programs, table_upsert(&programs, key, NULL)) + 1;
    }
    return family;
}
