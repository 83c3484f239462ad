#include "record/collect/naming/generated.h"

#include "base/hash.h"
#include "channel/generated.h"
#include "core/alloc.h"
#include "record/collect/model/process.h"
#include "record/collect/naming/generated_files.h"

#include <stdlib.h>
#include <string.h>

#define SEARCH_INTERVAL_NS (100 * NS_PER_MS)
#define PERF_MAP_INTERVAL_NS (10 * NS_PER_MS)

enum { LONGEST_LINE_BYTES = 16 << 10, MOST_MAPPINGS = 1 << 17 };

struct generated {
    struct jit_table *table; // null until a list is known
    uint64_t image_key;
    struct buffer image;           // as much as has come
    struct buffer line;            // of the perf map, so far
    struct generated_files *files; // only for a process that has no agent
    uint64_t next_search_ns;
};

static struct generated *generated_of(struct space *space)
{
    if (!space->generated)
        space->generated = alloc_zeroed(1, sizeof *space->generated);
    return space->generated;
}

void generated_free(struct generated **generated)
{
    struct generated *self = *generated;
    if (self) {
        free(self->table);
        buffer_free(&self->image);
        buffer_free(&self->line);
        generated_files_free(&self->files);
    }
    alloc_free(generated);
}

static struct job_binary *binary_for(struct space *space, uint64_t key, enum binary_origin origin)
{
    struct file_identity identity = {.inode = key, .size_bytes = origin};
    struct job_binary *binary = binaries_find(space->binaries, GENERATED_CODE_NAME, &identity, false);
    binary->origin = origin;
    return binary;
}

// A library is never replaced, nor an object by a mere name.
static bool add_mapping(struct space *space, const struct mapping *mapping)
{
    if (mapping->start >= mapping->end || frame_tag(mapping->end) != TAG_NATIVE ||
        space->mappings.count >= MOST_MAPPINGS)
        return false;
    for (const struct mapping *old = space_next(space, mapping->start); old && old->start < mapping->end;
         old = space_next(space, old->end))
        if (old->binary->origin < mapping->binary->origin)
            return false;
    space_place(space, mapping);
    return true;
}

// It takes the image, unless the object is known.
static bool add_object(struct space *space, struct extent code, const struct jit_object *object,
                       struct buffer *image)
{
    struct job_binary *binary = binary_for(space, object->key, ORIGIN_JIT_LIST);
    if (!binary->contents.size && image->size && image->size == object->image.end - object->image.start) {
        binary->contents = *image;
        *image = (struct buffer){0};
    }
    return binary->contents.size &&
           add_mapping(space, &(struct mapping){code.start, code.end, .binary = binary,
                                                .frames = {object->frames.start, object->frames.end}});
}

static void remove_object(struct space *space, uint64_t start, uint64_t key)
{
    const struct mapping *mapping = space_next(space, start);
    if (mapping && mapping->start == start && mapping->binary->origin == ORIGIN_JIT_LIST &&
        mapping->binary->identity.inode == key)
        space_remove(space, start, start + 1);
}

static void on_removal(void *space, const struct jit_range *range)
{
    remove_object(space, range->code.start, range->object.key);
}

static void add_list(struct space *space, uint64_t descriptor)
{
    struct generated *self = generated_of(space);
    if (!self->table) {
        self->table = alloc_zeroed(1, sizeof *self->table);
        self->table->on_removal = on_removal;
        self->table->context = space;
    }
    jit_add_list(self->table, descriptor);
}

void generated_copy(struct space *space, const struct space *parent)
{
    const struct jit_table *table = parent->generated ? parent->generated->table : NULL;
    for (size_t i = 0; table && i < JIT_MAX_LISTS && table->lists[i].descriptor; i++)
        add_list(space, table->lists[i].descriptor);
}

// Some compilers write "0x" before the numbers, which strtoull takes too.
static void add_line(struct space *space, const char *line)
{
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
    const char *name = rest + strspn(rest, " \t");
    size_t length = strcspn(name, "\r");
    if (name == rest || !length)
        return;
    struct job_binary *binary = binary_for(space, hash_bytes(name, length), ORIGIN_PERF_MAP);
    if (!binary->contents.size)
        buffer_append(&binary->contents, name, length);
    add_mapping(space, &(struct mapping){start, start + size, start, .binary = binary});
}

static void add_text(struct space *space, uint64_t offset, const char *text, size_t size)
{
    struct buffer *line = &generated_of(space)->line;
    if (!offset)
        buffer_truncate(line, 0);
    for (const char *end = text + size; text < end;) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        buffer_append(line, text, MIN((size_t)((line_end ?: end) - text), LONGEST_LINE_BYTES - line->size));
        if (!line_end)
            return;
        add_line(space, line->bytes);
        buffer_truncate(line, 0);
        text = line_end + 1;
    }
}

void generated_on_record(struct live_process *process, const struct record *record)
{
    const struct generated_record *told = (const struct generated_record *)record;
    struct space *space = &process->space;
    struct generated *self = generated_of(space);
    size_t size = record->size - sizeof *told;
    bool starts_image = told->news == GENERATED_IMAGE && !told->place;
    if (starts_image || (told->news == GENERATED_CODE && told->object.key != self->image_key)) {
        buffer_free(&self->image);
        self->image_key = told->object.key;
    }
    switch (told->news) {
    case GENERATED_LIST:
        add_list(space, told->place);
        break;
    case GENERATED_IMAGE:
        if (told->place == self->image.size && told->place < JIT_MAX_IMAGE_BYTES)
            buffer_append(&self->image, told->bytes, size);
        break;
    case GENERATED_CODE:
        add_object(space, told->code, &told->object, &self->image);
        break;
    case GENERATED_REMOVAL:
        remove_object(space, told->code.start, told->object.key);
        break;
    case GENERATED_PERF_MAP:
        if (!generated_map_is_left_over(told->modified_ns,
                                        since(process->start_ns, clock_ns(CLOCK_MONOTONIC))))
            add_text(space, told->place, told->bytes, size);
        break;
    default:
        break;
    }
}

static void follow_files(struct space *space)
{
    struct generated *self = space->generated;
    struct generated_files *files = self->files;
    if (!files->is_ready)
        return;
    VEC_EACH (descriptor, &files->descriptors)
        add_list(space, *descriptor);
    files->descriptors.count = 0;
    if (files->text.size)
        add_text(space, files->map.offset - files->text.size, files->text.bytes, files->text.size);
    buffer_free(&files->text);
    if (clock_ns(CLOCK_MONOTONIC) >= self->next_search_ns) {
        self->next_search_ns =
            clock_ns(CLOCK_MONOTONIC) + (files->map.inode ? PERF_MAP_INTERVAL_NS : SEARCH_INTERVAL_NS);
        generated_files_read(files, space);
    }
}

void generated_refresh(struct space *space)
{
    struct generated *self = space->generated;
    if (self && self->files)
        follow_files(space);
    if (self && self->table && space->pid)
        jit_refresh(self->table, memory_of_thread(space->pid));
}

bool generated_seek(struct space *space, uint64_t address)
{
    struct jit_table *table = space->generated ? space->generated->table : NULL;
    if (!table || !space->pid || !jit_find(table, address))
        return false;
    struct memory_source source = memory_of_thread(space->pid);
    jit_refresh(table, source); // the last walk from outside may have been long ago
    struct jit_range *range = jit_find(table, address);
    if (!range || !jit_confirm(table, source, range))
        return false;
    size_t size = range->object.image.end - range->object.image.start;
    AUTO(buffer_free) struct buffer image = {0};
    buffer_truncate(
        &image, source.fetch(source.context, range->object.image.start, buffer_extend(&image, size), size));
    return add_object(space, range->code, &range->object, &image);
}

void generated_expect(struct space *space)
{
    struct generated *self = generated_of(space);
    if (self->files)
        return;
    self->files = alloc_zeroed(1, sizeof *self->files);
    self->next_search_ns = clock_ns(CLOCK_MONOTONIC) + SEARCH_INTERVAL_NS;
    generated_files_read(self->files, space);
    space->awaited = &self->files->is_ready;
}
