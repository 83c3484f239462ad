// Any bytes, as a JIT list and its object: they are read as the agent reads them, and named as the collector
// does.
#include "unwind/jit.h"
#include "core/alloc.h"
#include "record/symbols/jit_image.h"
#include "record/symbols/symbols.h"
#include "unwind/eh_frame.h"

#include <stdlib.h>
#include <string.h>

enum { BASE = 0x10000, FIRST = BASE + 24, SECOND = FIRST + 32, IMAGE = SECOND + 32, MOST_PLACES = 16 };

static size_t fetch(long context, uint64_t address, void *bytes, size_t size)
{
    struct cursor in = *(const struct cursor *)context;
    if (!cursor_take(&in, address - BASE))
        return 0;
    size = MIN(size, cursor_remaining(&in));
    memcpy(bytes, in.at, size);
    return size;
}

static void on_removal(void *context, const struct jit_range *range)
{
    (void)context, (void)range;
}

static void name_code(struct memory_source source, const struct jit_range *range)
{
    size_t size = range->object.image.end - range->object.image.start;
    AUTO(alloc_free) char *image = alloc_zeroed(size, 1);
    size = source.fetch(source.context, range->object.image.start, image, size);
    jit_image_link(image, size);
    AUTO(symbols_free) struct symbols *symbols = NULL;
    AUTO(error_free) struct error *err = symbols_open_image(image, size, &symbols);
    struct memory memory;
    memory_open(&memory, source, 0, 0);
    for (uint64_t i = 0; i < MOST_PLACES; i++) {
        uint64_t pc = range->code.start + (range->code.end - range->code.start) / MOST_PLACES * i;
        struct unwind_entry entry;
        struct symbol_location location;
        eh_frame_scan(&memory, (struct address_range){range->object.frames.start, range->object.frames.end},
                      pc, &entry);
        if (symbols)
            symbols_locate(symbols, pc, &location);
    }
}

// The input's start is laid over a sound descriptor and two entries, and the rest is their object.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct jit_table table = {on_removal};
    uint64_t image_bytes = size - (IMAGE - BASE);
    const uint64_t list[] = {1 | 1ULL << 32, SECOND, FIRST, SECOND, 0,          IMAGE,
                             image_bytes,    0,      FIRST, IMAGE,  image_bytes};
    if (size < sizeof list)
        return 0;
    AUTO(alloc_free) uint8_t *bytes = memcpy(alloc_zeroed(size, 1), data, size);
    for (size_t i = 0; i < sizeof list; i++)
        bytes[i] ^= ((const uint8_t *)list)[i];
    struct cursor process = cursor_over(bytes, size);
    struct memory_source source = {fetch, (long)&process};

    jit_add_list(&table, BASE);
    jit_refresh(&table, source);
    table.epoch++;
    for (uint32_t i = table.count; i-- > 0;) {
        if (i && table.ranges[i - 1].code.end > table.ranges[i].code.start)
            abort();
        if (jit_confirm(&table, source, &table.ranges[i]) && i < 2)
            name_code(source, &table.ranges[i]);
    }
    return 0;
}
