#include "collect/hot_code.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "machine.h"

enum {
    FIRST_WRITE_US = 10000000,
    HOT_PERCENT = 2,
    LEAST_HOT_US = 20000,
    MOST_CODE_BYTES = 32 << 10,
    NOTABLE_SHARE = 200, // one part in this of the time
    CONTEXT_BYTES = 192,
};

// An instruction, or the start of a function.
struct hot_place {
    struct binary *binary;
    uint64_t address;
    uint64_t weight_us;
    uint64_t is_written;
};

void hot_code_open(struct hot_code *hot)
{
    *hot = (struct hot_code){.instructions = TABLE_OF(struct hot_place, weight_us),
                             .functions = TABLE_OF(struct hot_place, weight_us),
                             .next_write_us = FIRST_WRITE_US};
}

void hot_code_close(struct hot_code *hot)
{
    table_free(&hot->instructions);
    table_free(&hot->functions);
}

void hot_code_add(struct hot_code *hot, struct binary *binary, uint64_t address, uint64_t weight_us)
{
    struct hot_place *place = table_upsert(&hot->instructions, &(struct hot_place){binary, address}, NULL);
    place->weight_us += weight_us;
    hot->total_us += weight_us;
}

bool hot_code_is_due(const struct hot_code *hot, uint64_t now_us)
{
    return now_us >= hot->next_write_us;
}

static void write_code(struct binaries *binaries, struct recording *recording, struct binary *binary,
                       const struct location *location)
{
    size_t size = location->function_end - location->function_start;
    if (!size || size > MOST_CODE_BYTES)
        return;
    AUTO(alloc_free) char *bytes = alloc_zeroed(size, 1);
    if (!symbols_read_code(binary->symbols, location->function_start, bytes, size))
        return;
    uint32_t frame = binaries->frames.items[location->first_frame];
    struct code code = {location->function_start, profile_frame(binaries->profile, frame)->function,
                        profile_intern_bytes(binaries->profile, bytes, size), location->compiler,
                        MACHINE_ELF};
    recording_write(recording, ROW_CODE, &code);
}

// A listing shows the instructions around a notable one, sampled or not, and needs their lines.
// `done` is the last place that has been described.
static void write_context(struct binaries *binaries, struct recording *recording,
                          const struct hot_place *place, struct hot_place *done)
{
    const struct location *location = binaries_locate(binaries, place->binary, place->address, 0);
    uint64_t at = MAX(location->function_start, since(CONTEXT_BYTES, place->address));
    uint64_t end = MIN(location->function_end, place->address + CONTEXT_BYTES);
    for (at = done->binary == place->binary ? MAX(at, done->address) : at; at < end;) {
        location = binaries_locate(binaries, place->binary, at, 0);
        if (location->line_end <= at)
            break;
        struct address row = {at, 0, recording->rank, binaries_extend_stack(binaries, 0, location),
                              location->line_end - at};
        at = location->line_end;
        recording_write(recording, ROW_ADDRESS, &row);
    }
    *done = (struct hot_place){place->binary, at};
}

static int by_address(const void *left, const void *right)
{
    const struct hot_place *a = left, *b = right;
    return a->binary != b->binary ? COMPARE(a->binary->module, b->binary->module)
                                  : COMPARE(a->address, b->address);
}

void hot_code_write(struct hot_code *hot, struct binaries *binaries, struct recording *recording,
                    uint64_t now_us)
{
    vec_sort(hot->instructions.rows, hot->instructions.count, sizeof(struct hot_place), by_address);
    TABLE_EACH (const struct hot_place, place, &hot->instructions) {
        const struct location *location = binaries_locate(binaries, place->binary, place->address, 0);
        struct address row = {place->address, place->weight_us, recording->rank,
                              binaries_extend_stack(binaries, 0, location)};
        recording_write(recording, ROW_ADDRESS, &row);

        struct hot_place *function =
            table_upsert(&hot->functions, &(struct hot_place){place->binary, location->function_start}, NULL);
        function->weight_us += place->weight_us;
        if (!function->is_written &&
            function->weight_us >= MAX(hot->total_us * HOT_PERCENT / 100, LEAST_HOT_US)) {
            function->is_written = true;
            write_code(binaries, recording, place->binary, location);
        }
    }
    struct hot_place done = {0};
    TABLE_EACH (const struct hot_place, place, &hot->instructions) {
        struct hot_place key = {place->binary,
                                binaries_locate(binaries, place->binary, place->address, 0)->function_start};
        const struct hot_place *function = table_find(&hot->functions, &key);
        if (function->is_written && place->weight_us >= hot->total_us / NOTABLE_SHARE)
            write_context(binaries, recording, place, &done);
    }
    table_clear(&hot->instructions);
    hot->next_write_us = 2 * now_us;
}
