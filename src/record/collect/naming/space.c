#include "record/collect/naming/space.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "record/collect/naming/file_copy.h"
#include "record/collect/naming/generated.h"
#include "record/system/maps.h"
#include "record/system/procfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

// A process with generated code never stops having addresses that no binary explains.
#define LEAST_SEARCH_INTERVAL_NS (20 * NS_PER_MS)
#define MOST_SEARCH_INTERVAL_NS (10 * NS_PER_S)

// The index of the first mapping that ends after `address`.
static size_t first_after(const struct space *space, uint64_t address)
{
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (space->mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct mapping *space_next(const struct space *space, uint64_t address)
{
    size_t index = first_after(space, address);
    return index < space->mappings.count ? &space->mappings.items[index] : NULL;
}

static const struct mapping *known_at(const struct space *space, uint64_t address)
{
    const struct mapping *next = space_next(space, address);
    return next && next->start <= address ? next : NULL;
}

void space_remove(struct space *space, uint64_t start, uint64_t end)
{
    size_t index = first_after(space, start);
    while (index < space->mappings.count && space->mappings.items[index].start < end) {
        struct mapping *gone = &space->mappings.items[index];
        if (space->rules)
            rule_cache_forget(space->rules, gone->start, gone->end);
        memmove(gone, gone + 1, (--space->mappings.count - index) * sizeof *gone);
    }
    space->generation++;
}

void space_place(struct space *space, const struct mapping *mapping)
{
    space_remove(space, mapping->start, mapping->end);
    size_t index = first_after(space, mapping->start);
    VEC_RESERVE(&space->mappings, 1);
    struct mapping *place = &space->mappings.items[index];
    memmove(place + 1, place, (space->mappings.count++ - index) * sizeof *place);
    *place = *mapping;
}

void space_add(struct space *space, const struct module_record *record, const char *path)
{
    const struct loaded_module *module = &record->module;
    if (module->start >= module->end || module->build_id_size > BUILD_ID_MAX_BYTES)
        return;
    struct file_identity identity = {.build_id_size = (uint32_t)module->build_id_size,
                                     .inode = record->inode,
                                     .size_bytes = record->size_bytes,
                                     .modified_ns = record->modified_ns};
    memcpy(identity.build_id, module->build_id, module->build_id_size);

    struct mapping mapping = {module->start,
                              module->end,
                              module->bias,
                              module->unwind_index,
                              module->data_start,
                              module->data_end,
                              binaries_find(space->binaries, path, &identity, record->is_program),
                              module->dynamic};
    space_place(space, &mapping);
}

void space_copy(struct space *space, const struct space *parent)
{
    space_clear(space);
    VEC_EACH (mapping, &parent->mappings)
        VEC_PUSH(&space->mappings, *mapping);
    memcpy(space->interpreters, parent->interpreters, sizeof space->interpreters);
    generated_copy(space, parent);
}

void space_clear(struct space *space)
{
    vec_free(&space->mappings);
    vec_free(&space->pieces);
    generated_free(&space->generated);
    free(space->rules);
    *space = (struct space){space->binaries, space->pid, space->job, space->generation + 1};
}

// Null, and awaited, until the worker has opened it.
static const struct file_copy *copy_of(struct space *space, struct job_binary *binary)
{
    const struct file_copy *copy = file_copy_of(space->binaries, binary, space->pid);
    space->awaited = copy->is_ready ? space->awaited : &copy->is_ready;
    return copy->is_ready ? copy : NULL;
}

bool space_is_ready(struct space *space)
{
    if (space->awaited && *space->awaited) {
        space->awaited = NULL;
        space->next_search_ns = 0;
        free(space->rules);
        space->rules = NULL;
    }
    return !space->awaited;
}

// The kernel gives every process the same vDSO.
static size_t fetch_from_files(long context, uint64_t address, void *bytes, size_t size)
{
    struct space *space = (struct space *)context;
    VEC_EACH (piece, &space->pieces) {
        if (address < piece->start || address >= piece->end)
            continue;
        uint64_t offset = piece->offset + address - piece->start;
        size = MIN(size, piece->end - address);
        const struct file_copy *copy = piece->binary ? copy_of(space, piece->binary) : NULL;
        if (piece->binary)
            return copy ? file_copy_read(copy, offset, bytes, size) : 0;
        memcpy(bytes, (const char *)getauxval(AT_SYSINFO_EHDR) + offset, size);
        return size;
    }
    return 0;
}

struct memory_source space_memory(struct space *space, uint32_t tid)
{
    return space->is_closed ? (struct memory_source){fetch_from_files, (long)space} : memory_of_thread(tid);
}

static void add_found(struct space *space, uint64_t header, const struct maps_line *line, bool is_first)
{
    struct memory memory;
    memory_open(&memory, space_memory(space, space->pid), 0, 0);
    struct module_record record = {.is_program = is_first};
    if (!loaded_module_at(&memory, header, &record.module) || known_at(space, record.module.start))
        return;
    // Only what is cached, since the file system may hang. The process may be in a container.
    AUTO(text_free)
    char *path = is_first ? text_format("/proc/%u/exe", space->pid)
                          : text_format("/proc/%u/root%s", space->pid, line->path);
    struct statx file;
    if (!record.module.build_id_size &&
        statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) == 0 &&
        file.stx_ino == line->inode) {
        record.inode = line->inode;
        record.size_bytes = file.stx_size;
        record.modified_ns = (uint64_t)file.stx_mtime.tv_sec * NS_PER_S + file.stx_mtime.tv_nsec;
    }
    space_add(space, &record, line->inode ? line->path : "linux-vdso.so.1");
    space->search_interval_ns = 0;
}

static void add_piece(struct space *space, const struct maps_line *line)
{
    struct file_identity identity = {.inode = line->inode};
    struct job_binary *binary =
        line->inode ? binaries_find(space->binaries, line->path, &identity, false) : NULL;
    if (binary || getauxval(AT_SYSINFO_EHDR))
        VEC_PUSH(&space->pieces, ((struct file_piece){line->start, line->end, line->offset, binary}));
}

// A binary's header is mapped before its code, and the program comes before its libraries.
static void search_maps(struct space *space)
{
    AUTO(buffer_free) struct buffer maps = {0};
    if (!proc_read_whole(space->pid, 0, "maps", &maps))
        return;
    space->pieces.count = 0;
    uint64_t header = 0, binaries = 0;
    struct maps_line line;
    for (char *rest = maps.bytes; maps_next(&rest, &line);) {
        if (*line.path != '/' && strcmp(line.path, "[vdso]") != 0)
            continue;
        if (space->is_closed)
            add_piece(space, &line);
        header = line.offset ? header : line.start;
        if (line.is_code && !known_at(space, line.start))
            add_found(space, header, &line, binaries == 0);
        binaries += line.is_code;
    }
}

void space_see_from_outside(struct space *space)
{
    space->is_seen_from_outside = true;
    space->is_closed = !proc_may_read_memory(space->pid);
    search_maps(space);
}

void space_expect_code(struct space *space, uint64_t start, uint64_t end)
{
    space_remove(space, start, end);
    space->next_search_ns = 0;
}

const struct mapping *space_find(struct space *space, uint64_t address)
{
    const struct mapping *mapping = known_at(space, address);
    if (!mapping && generated_seek(space, address))
        return known_at(space, address);
    if (mapping || !space->pid || frame_tag(address) != TAG_NATIVE ||
        clock_ns(CLOCK_MONOTONIC) < space->next_search_ns)
        return mapping;
    search_maps(space);
    space->search_interval_ns =
        MIN(MAX(2 * space->search_interval_ns, LEAST_SEARCH_INTERVAL_NS), MOST_SEARCH_INTERVAL_NS);
    space->next_search_ns = clock_ns(CLOCK_MONOTONIC) + space->search_interval_ns;
    return known_at(space, address);
}

static bool find_tables(void *context, uint64_t pc, struct unwind_tables *tables)
{
    struct space *space = context;
    const struct mapping *mapping = space_find(space, pc);
    if (!mapping && space->is_seen_from_outside)
        generated_expect(space);
    if (!mapping)
        return false;
    *tables = (struct unwind_tables){.index = mapping->unwind_index, .frames = mapping->frames};
    if (mapping->binary->origin)
        return mapping->frames.start;
    const struct file_copy *copy = tables->index ? NULL : copy_of(space, mapping->binary);
    uint64_t index = copy ? (uint64_t)copy->index.bytes : 0;
    if (index)
        *tables = (struct unwind_tables){index, index, index + copy->index.size, .index_bias = mapping->bias};
    return true;
}

static void find_rule(void *space, uint64_t pc, struct rule *rule)
{
    const struct mapping *mapping = known_at(space, pc);
    const struct file_copy *copy =
        mapping && mapping->binary->is_program ? copy_of(space, mapping->binary) : NULL;
    if (copy)
        file_copy_rule(copy, pc - mapping->bias, rule);
}

struct walker space_walker(struct space *space, uint64_t first_stack_pointer)
{
    if (!space->rules)
        space->rules = alloc_zeroed(1, sizeof *space->rules);
    generated_refresh(space);
    return (struct walker){space->rules, find_tables, space, first_stack_pointer, .find_rule = find_rule};
}
