// Static arrays need no hook: the symbols of a binary with much resident data are laid over its pages.
#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/memory/weighing.h"

#include <stdlib.h>

enum { LEAST_DATA_BYTES = 2 << 20, LEAST_VARIABLE_BYTES = 256 << 10, SMALL_DATA_BYTES = 32 << 10 };

struct request {
    struct binaries *binaries;
    struct job_binary *binary;
    uint32_t pid;
};

static void read_variables(void *argument)
{
    AUTO(alloc_free) struct request *request = argument;
    struct job_binary *binary = request->binary;
    binaries_module(request->binaries, binary, request->pid);
    variable_list variables = {0};
    worker_unlock(binary->path);
    if (binary->symbols)
        symbols_list_variables(binary->symbols, LEAST_VARIABLE_BYTES, &variables);
    worker_lock();
    binary->variables = variables;
    binary->has_variables = true;
}

static void seek_variables(struct space *space, struct job_binary *binary)
{
    if (binary->seeks_variables)
        return;
    binary->seeks_variables = true;
    struct request *request = alloc_zeroed(1, sizeof *request);
    *request = (struct request){space->binaries, binary, space->pid};
    worker_add(&space->binaries->worker, read_variables, request);
}

// Pages that are still the file's count with the code.
static void add_range(struct weighing *weighing, struct holder holder, uint64_t start, uint64_t end)
{
    struct part part = {holder, pagemap_weigh(&weighing->map, start, end)};
    part.pages.file = 0;
    part.allocated_bytes = holder.kind == HOLDING_STATIC ? (double)since(start, end) : 0;
    VEC_PUSH(&weighing->parts, part);
}

static void add_variables(struct weighing *weighing, const struct mapping *mapping)
{
    struct job *job = weighing->process->job;
    struct profile *profile = job->recording.profile;
    seek_variables(&weighing->process->space, mapping->binary);
    job->memory->awaits_names |= !mapping->binary->has_variables;
    AUTO(text_free) char *others = text_format("other data of %s", path_name(mapping->binary->path));
    struct holder rest = {HOLDING_STATIC, .name = profile_intern(profile, others)};
    uint64_t done = mapping->data_start;
    VEC_EACH (variable, &mapping->binary->variables) {
        uint64_t start = mapping->bias + variable->start, end = mapping->bias + variable->end;
        if (start < done || end > mapping->data_end)
            continue;
        add_range(weighing, rest, done, start);
        add_range(weighing, (struct holder){HOLDING_STATIC, .name = profile_intern(profile, variable->name)},
                  start, end);
        done = end;
    }
    add_range(weighing, rest, done, mapping->data_end);
}

void weighing_add_statics(struct weighing *weighing)
{
    VEC_EACH (mapping, &weighing->process->space.mappings) {
        if (mapping->binary->origin)
            continue;
        // Most libraries have a few pages, which the loader has written to.
        uint64_t size = since(mapping->data_start, mapping->data_end);
        if (size < SMALL_DATA_BYTES && !weighing->has_relatives) {
            VEC_PUSH(&weighing->parts, (struct part){{HOLDING_CODE}, {.own = (double)size}});
            continue;
        }
        add_range(weighing, (struct holder){HOLDING_CODE}, mapping->data_start, mapping->data_end);
        const struct pages *pages = &weighing->parts.items[weighing->parts.count - 1].pages;
        // A program's own arrays are asked for before they are filled, since it may end soon after.
        double bytes = mapping->binary->is_program ? (double)size / 4 : 0;
        if (mapping->binary->is_ours || MAX(bytes, pages->own + pages->common) < LEAST_DATA_BYTES)
            continue;
        weighing->parts.count--;
        add_variables(weighing, mapping);
    }
}
