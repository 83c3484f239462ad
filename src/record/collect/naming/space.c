#include "record/collect/naming/space.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "record/system/procfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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

static const struct mapping *known_at(const struct space *space, uint64_t address)
{
    size_t index = first_after(space, address);
    bool is_inside = index < space->mappings.count && space->mappings.items[index].start <= address;
    return is_inside ? &space->mappings.items[index] : NULL;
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

    space_remove(space, module->start, module->end);
    size_t index = first_after(space, module->start);
    VEC_RESERVE(&space->mappings, 1);
    struct mapping *place = &space->mappings.items[index];
    memmove(place + 1, place, (space->mappings.count++ - index) * sizeof *place);
    *place = (struct mapping){module->start,
                              module->end,
                              module->bias,
                              module->unwind_index,
                              module->data_start,
                              module->data_end,
                              binaries_find(space->binaries, path, &identity, record->is_program)};
}

void space_copy(struct space *space, const struct space *parent)
{
    space_clear(space);
    VEC_EACH (mapping, &parent->mappings)
        VEC_PUSH(&space->mappings, *mapping);
    memcpy(space->interpreters, parent->interpreters, sizeof space->interpreters);
}

void space_clear(struct space *space)
{
    vec_free(&space->mappings);
    free(space->rules);
    *space = (struct space){space->binaries, space->pid, space->job, space->generation + 1};
}

static void add_found(struct space *space, uint64_t header, uint64_t inode, const char *path, bool is_first)
{
    struct memory memory;
    memory_open(&memory, memory_of_thread(space->pid), 0, 0);
    struct module_record record = {.is_program = is_first};
    if (!loaded_module_at(&memory, header, &record.module) || known_at(space, record.module.start))
        return;
    // Only what is cached, since the file system may hang.
    struct statx file;
    if (!record.module.build_id_size &&
        statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) == 0 && file.stx_ino == inode) {
        record.inode = inode;
        record.size_bytes = file.stx_size;
        record.modified_ns = (uint64_t)file.stx_mtime.tv_sec * NS_PER_S + file.stx_mtime.tv_nsec;
    }
    space_add(space, &record, strcmp(path, "[vdso]") == 0 ? "linux-vdso.so.1" : path);
}

// Lines are "START-END PERMISSIONS OFFSET DEVICE INODE PATH". A binary's header is mapped before its code,
// and the program comes before its libraries.
static void search_maps(struct space *space)
{
    AUTO(buffer_free) struct buffer maps = {0};
    if (!proc_read_whole(space->pid, 0, "maps", &maps))
        return;
    uint64_t header = 0, binaries = 0;
    for (char *rest = maps.bytes, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *field[5];
        for (size_t i = 0; i < COUNT_OF(field); i++)
            field[i] = strsep(&line, " ");
        line = line ? line + strspn(line, " ") : NULL;
        if (!line || (*line != '/' && strcmp(line, "[vdso]") != 0))
            continue;
        uint64_t start = strtoull(field[0], NULL, 16);
        if (strtoull(field[2], NULL, 16) == 0)
            header = start;
        if (!strchr(field[1], 'x'))
            continue;
        if (!known_at(space, start))
            add_found(space, header, strtoull(field[4], NULL, 10), line, binaries == 0);
        binaries++;
    }
}

const struct mapping *space_find(struct space *space, uint64_t address)
{
    const struct mapping *mapping = known_at(space, address);
    if (mapping || !space->pid || frame_tag(address) != TAG_NATIVE ||
        clock_ns(CLOCK_MONOTONIC) < space->next_search_ns)
        return mapping;
    search_maps(space);
    space->search_interval_ns =
        MIN(MAX(2 * space->search_interval_ns, LEAST_SEARCH_INTERVAL_NS), MOST_SEARCH_INTERVAL_NS);
    space->next_search_ns = clock_ns(CLOCK_MONOTONIC) + space->search_interval_ns;
    return known_at(space, address);
}

static bool find_tables(void *space, uint64_t pc, struct unwind_tables *tables)
{
    const struct mapping *mapping = space_find(space, pc);
    if (mapping)
        *tables = (struct unwind_tables){.index = mapping->unwind_index};
    return mapping != NULL;
}

struct walker space_walker(struct space *space, uint64_t first_stack_pointer)
{
    if (!space->rules)
        space->rules = alloc_zeroed(1, sizeof *space->rules);
    return (struct walker){space->rules, find_tables, space, first_stack_pointer};
}
