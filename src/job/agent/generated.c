#include "job/agent/generated.h"

#include "channel/generated.h"
#include "job/agent/agent.h"
#include "job/agent/modules.h"
#include "job/probe/lookup.h"
#include "unwind/perf_map.h"

#include <sys/mman.h>

enum { MOST_MAP_PIECES_AT_ONCE = 256, MOST_TRIES = 8 };

static struct {
    _Atomic uint64_t noticed[JIT_MAX_LISTS]; // descriptors that the table has yet to be given
    atomic_bool has_list, has_met_unknown_code;
    struct jit_table *_Atomic table;

    struct thread *_Atomic holder; // of the rest, and of the right to change the table
    bool has_searched_program;
    struct perf_map map;
} generated;

// A thread that cannot have it goes on with what is known.
static bool lock(struct thread *thread)
{
    return atomic_compare_exchange_strong(&generated.holder, &(struct thread *){NULL}, thread);
}

static void unlock(void)
{
    atomic_store_explicit(&generated.holder, NULL, memory_order_release);
}

static struct generated_record *reserve(enum generated_news news, const struct jit_range *range, size_t size)
{
    struct generated_record *record =
        agent_reserve(&generated.holder->writer, RECORD_GENERATED, sizeof *record + size);
    if (record)
        *record = (struct generated_record){record->record, news, .code = range->code, range->object};
    return record;
}

static void commit(struct generated_record *record)
{
    if (record)
        agent_commit(&generated.holder->writer, &record->record, generated.holder->tid);
}

static void on_removal(void *unused, const struct jit_range *range)
{
    (void)unused;
    rule_cache_forget(&modules_rule_cache, range->code.start, range->code.end);
    if (range->is_reported)
        commit(reserve(GENERATED_REMOVAL, range, 0));
}

static void notice_list(uint64_t descriptor)
{
    for (size_t i = 0; i < JIT_MAX_LISTS; i++)
        if (atomic_compare_exchange_strong(&generated.noticed[i], &(uint64_t){0}, descriptor))
            break;
    generated.has_list = true;
}

static void search_file(const char *path, const struct link_map *link)
{
    uint64_t descriptor = jit_descriptor_in(path);
    if (descriptor)
        notice_list(link->l_addr + descriptor);
}

void generated_notice(const struct link_map *link)
{
    uint64_t descriptor = lookup_extent(link, JIT_DESCRIPTOR_SYMBOL).start;
    if (descriptor)
        notice_list(descriptor);
    else if (jit_may_be_in(link->l_name))
        search_file(link->l_name, link);
}

void generated_after_fork(void)
{
    generated.holder = NULL;
    generated.map = (struct perf_map){0};
}

static bool make_table(void)
{
    long address = SYSCALL(mmap, NULL, sizeof(struct jit_table), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0)
        return false;
    ((struct jit_table *)address)->on_removal = on_removal;
    generated.table = (struct jit_table *)address;
    return true;
}

static void refresh(void)
{
    if (!generated.has_list || (!generated.table && !make_table()))
        return;
    for (size_t i = 0; i < JIT_MAX_LISTS; i++) {
        struct generated_record *record =
            generated.noticed[i] ? reserve(GENERATED_LIST, &(struct jit_range){0}, 0) : NULL;
        if (!record)
            continue;
        record->place = atomic_exchange(&generated.noticed[i], 0);
        jit_add_list(generated.table, record->place);
        commit(record);
    }
    jit_refresh(generated.table, memory_of_thread(generated.holder->tid));
}

EACH_SAMPLE void generated_before_walk(struct thread *thread)
{
    if (UNLIKELY(generated.has_list) && lock(thread)) {
        refresh();
        unlock();
    }
}

bool generated_find_tables(uint64_t pc, struct unwind_tables *tables)
{
    const struct jit_range *range = generated.table ? jit_find(generated.table, pc) : NULL;
    if (range)
        *tables = (struct unwind_tables){.frames = {range->object.frames.start, range->object.frames.end}};
    else
        atomic_store_explicit(&generated.has_met_unknown_code, true, memory_order_relaxed);
    return range && range->object.frames.start;
}

static bool has_sent_image(const struct jit_object *object)
{
    const struct jit_table *table = generated.table;
    for (const struct jit_range *range = table->ranges; range < table->ranges + table->count; range++)
        if (range->is_reported && range->object.key == object->key)
            return true;
    return false;
}

static bool send_image(const struct jit_range *range)
{
    struct memory_source own = memory_of_thread(generated.holder->tid);
    struct extent image = range->object.image;
    for (uint64_t at = image.start, size; at < image.end; at += size) {
        size = MIN(image.end - at, GENERATED_PIECE_BYTES);
        struct generated_record *record = reserve(GENERATED_IMAGE, range, size);
        if (!record || own.fetch(own.context, at, record->bytes, size) < size)
            return false;
        record->place = at - image.start;
        commit(record);
    }
    return true;
}

static bool needs_report(const struct jit_range *range)
{
    return range && (!range->is_reported || range->epoch != generated.table->epoch);
}

static void report_object_at(uint64_t pc)
{
    struct jit_range *range = jit_find(generated.table, pc);
    if (!range || !jit_confirm(generated.table, memory_of_thread(generated.holder->tid), range) ||
        range->is_reported)
        return;
    struct generated_record *record =
        has_sent_image(&range->object) || send_image(range) ? reserve(GENERATED_CODE, range, 0) : NULL;
    commit(record);
    // The channel may be full for a moment, or too small for this image.
    range->is_reported = record || ++range->tries == MOST_TRIES;
}

static void report_perf_map(void)
{
    char path[PERF_MAP_PATH_BYTES];
    perf_map_path(agent.pid, path);
    for (int i = 0; i < MOST_MAP_PIECES_AT_ONCE && perf_map_has_grown(&generated.map, path); i++) {
        struct generated_record *record =
            reserve(GENERATED_PERF_MAP, &(struct jit_range){0}, GENERATED_PIECE_BYTES);
        if (!record)
            return;
        record->place = generated.map.offset;
        record->modified_ns = generated.map.modified_ns;
        size_t size = perf_map_read(&generated.map, path, record->bytes, GENERATED_PIECE_BYTES);
        if (!size)
            return;
        record->record.size = (uint16_t)(sizeof *record + size);
        commit(record);
    }
}

// A search of the stack asks about words that are no code at all.
static bool has_unknown_code(const uint64_t *frames, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (frame_tag(frames[i]) == TAG_NATIVE && !modules_hold(frames[i]) &&
            !(generated.table && jit_find(generated.table, frames[i])))
            return true;
    return false;
}

// Few programs have a compiler of their own, so their symbols are not read until there is a sign of one.
static void look_further(void)
{
    if (!generated.has_searched_program)
        search_file("/proc/self/exe", _r_debug.r_map);
    generated.has_searched_program = true;
    refresh();
    report_perf_map();
}

EACH_SAMPLE void generated_report(struct thread *thread, const uint64_t *frames, uint32_t count)
{
    if (UNLIKELY(atomic_load_explicit(&generated.has_met_unknown_code, memory_order_relaxed))) {
        generated.has_met_unknown_code = false;
        if (has_unknown_code(frames, count) && lock(thread)) {
            look_further();
            unlock();
        }
    }
    for (uint32_t i = 0; UNLIKELY(generated.table) && i < count; i++) {
        if (needs_report(jit_find(generated.table, frames[i])) && lock(thread)) {
            report_object_at(frames[i]);
            unlock();
        }
    }
}
