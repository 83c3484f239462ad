// What /proc/PID/maps can tell of the memory that is in no block.
#include "core/match.h"
#include "record/collect/memory/weighing.h"
#include "record/system/maps.h"

enum {
    LEAST_FILE_BYTES = 1 << 20,
    MOST_GUARD_BYTES = 64 << 10,
    ARENA_BYTES = 64 << 20, // HEAP_MAX_SIZE in glibc's malloc/arena.c; each heap is aligned to it
};

typedef VEC(struct maps_line) area_list;

// The parts of a binary follow each other, and one of them is code.
static bool is_of_binary(const area_list *areas, const struct maps_line *area)
{
    const struct maps_line *first = area;
    while (first > areas->items && first[-1].inode == area->inode)
        first--;
    for (; first < areas->items + areas->count && first->inode == area->inode; first++)
        if (first->is_code)
            return true;
    return false;
}

static void add_file(struct weighing *weighing, const struct maps_line *area)
{
    struct job *job = weighing->process->job;
    bool has_no_name = starts_with(area->path, "/dev/zero") || starts_with(area->path, "/SYSV");
    bool is_shared = has_no_name || tmpfs_holds(&job->memory->files, area->path);
    size_t length = strlen(area->path) - (ends_with(area->path, " (deleted)") ? strlen(" (deleted)") : 0);
    struct part part = {{is_shared ? HOLDING_SHARED : HOLDING_FILE},
                        pagemap_weigh(&weighing->map, area->start, area->end),
                        (double)(area->end - area->start)};
    if (part.pages.file + part.pages.own < LEAST_FILE_BYTES && is_shared) // such as our own channel
        return;
    part.holder.name = has_no_name ? 0 : profile_intern_bytes(job->recording.profile, area->path, length);
    VEC_PUSH(&weighing->parts, part);
}

// The C library puts a guard below each thread's stack.
static bool is_stack(const area_list *areas, const struct maps_line *area)
{
    const struct maps_line *below = area > areas->items ? area - 1 : NULL;
    return strcmp(area->path, "[stack]") == 0 ||
           (!*area->path && below && below->end == area->start && !below->inode &&
            below->end - below->start <= MOST_GUARD_BYTES && starts_with(below->permissions, "---"));
}

// The start of each heap of glibc's threads: struct _heap_info in its malloc/arena.c.
static bool starts_heap(const struct weighing *weighing, uint64_t address)
{
    struct {
        uint64_t arena, previous, size, accessible_size;
    } header;
    struct memory_source source = memory_of_thread(weighing->process->pid);
    return source.fetch(source.context, address, &header, sizeof header) == sizeof header &&
           header.arena % ARENA_BYTES > 0 && header.arena % ARENA_BYTES < MOST_GUARD_BYTES &&
           header.previous % ARENA_BYTES == 0 && header.size && header.size <= header.accessible_size &&
           header.accessible_size <= ARENA_BYTES;
}

// Where glibc's heaps begin in the area, which is its end if it has none. The kernel joins neighbours of one
// kind, so another allocator's memory may lie below them. What a heap does not use yet cannot be accessed.
static uint64_t heap_start(const struct weighing *weighing, const area_list *areas,
                           const struct maps_line *area)
{
    if (*area->path)
        return strcmp(area->path, "[heap]") == 0 ? area->start : area->end;
    const struct maps_line *above = area + 1 < areas->items + areas->count ? area + 1 : NULL;
    if (area->end % ARENA_BYTES &&
        !(above && above->start == area->end && starts_with(above->permissions, "---")))
        return area->end;
    uint64_t start = area->end;
    for (uint64_t below;
         (below = (start - 1) / ARENA_BYTES * ARENA_BYTES) >= area->start && starts_heap(weighing, below);)
        start = below;
    return start;
}

static void add_others(struct weighing *weighing, const area_list *areas)
{
    const struct placed_block *block = weighing->blocks.items, *last = block + weighing->blocks.count;
    bool knows_heaps = weighing->has_blocks && weighing->process->memory->has_glibc_heap;
    struct part freed = {{HOLDING_FREED}};
    VEC_EACH (area, areas) {
        if (area->inode || !starts_with(area->permissions, "rw"))
            continue;
        uint64_t start = knows_heaps ? heap_start(weighing, areas, area) : area->end;
        pages_add(&freed.pages, pagemap_weigh(&weighing->map, start, area->end), 1);
        bool has_block = start < area->end;
        for (; block < last && block->start < area->end; block++) {
            pages_add(&freed.pages, block->part.pages, block->start >= start ? -1 : 0);
            has_block |= block->start >= area->start;
        }
        if (!has_block && is_stack(areas, area))
            VEC_PUSH(&weighing->parts,
                     (struct part){{HOLDING_STACK}, pagemap_weigh(&weighing->map, area->start, area->end)});
    }
    freed.pages = (struct pages){MAX(freed.pages.own, 0), MAX(freed.pages.common, 0)};
    VEC_PUSH(&weighing->parts, freed);
}

void weighing_add_areas(struct weighing *weighing, uint32_t tid)
{
    AUTO(buffer_free) struct buffer text = {0};
    AUTO(vec_free) area_list areas = {0};
    if (!proc_read_whole(weighing->process->pid, tid, "maps", &text))
        return;
    struct maps_line line;
    for (char *rest = text.bytes; maps_next(&rest, &line);)
        VEC_PUSH(&areas, line);
    VEC_EACH (area, &areas)
        if (*area->path == '/' && area->end - area->start >= LEAST_FILE_BYTES && !is_of_binary(&areas, area))
            add_file(weighing, area);
    add_others(weighing, &areas);
}
