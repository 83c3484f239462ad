#include "record/collect/naming/hot_code.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "machine.h"

enum {
    FIRST_WRITE_US = 10000000,
    HOT_PERCENT = 2,
    LEAST_HOT_US = 20000,
    NOTABLE_SHARE = 200, // one part in this of the time
    STRETCH_SHARE = 8,   // and of a function's
    CONTEXT_BYTES = 192,
};

// Machine code hardly compresses, and inlining makes functions of many kilobytes. So a large function is kept
// only in those stretches that have earned their size.
enum { SMALL_FUNCTION_BYTES = 2048, MOST_CODE_BYTES = 32 << 10, US_PER_BYTE = 400, LONGEST_GAP_BYTES = 96 };

// An instruction, or the start of a function.
struct hot_place {
    struct job_binary *binary;
    uint64_t address;
    uint64_t weight_us;
    uint64_t is_written;
};

// What was added between two writes.
struct hot_batch {
    struct table instructions, *functions;
    uint64_t total_us;
    struct recording *recording;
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

void hot_code_add(struct hot_code *hot, struct job_binary *binary, uint64_t address, uint64_t weight_us)
{
    hot->total_us += weight_us;
    if (binary->origin) // we have no copy of generated code as it runs
        return;
    struct hot_place *place = table_upsert(&hot->instructions, &(struct hot_place){binary, address}, NULL);
    place->weight_us += weight_us;
}

bool hot_code_is_due(const struct hot_code *hot, uint64_t now_us)
{
    return now_us >= hot->next_write_us;
}

static void write_bytes(struct binaries *binaries, struct recording *recording,
                        const struct hot_place *within, uint64_t start, uint64_t end)
{
    const struct location *location = binaries_locate(binaries, within->binary, within->address, 0);
    AUTO(alloc_free) char *bytes = alloc_zeroed(end - start, 1);
    worker_unlock(within->binary->path);
    bool has_bytes = start < end && symbols_read_code(within->binary->symbols, start, bytes, end - start);
    worker_lock();
    if (!has_bytes)
        return;
    uint32_t frame = binaries->frames.items[location->first_frame];
    struct code code = {start, profile_frame(binaries->profile, frame)->function,
                        profile_intern_bytes(binaries->profile, bytes, end - start), location->compiler,
                        MACHINE_ELF};
    recording_write(recording, ROW_CODE, &code);
}

// Decoding must begin at an instruction, and the head of a loop may have no sample. Lines start at one.
static uint64_t boundary_before(struct binaries *binaries, const struct hot_place *place, uint64_t lowest)
{
    uint64_t at = MAX(lowest, since(LONGEST_GAP_BYTES / 2, place->address));
    uint64_t line_end = binaries_locate(binaries, place->binary, at, 0)->line_end;
    return line_end > at && line_end < place->address ? line_end : place->address;
}

// `places` are the sampled instructions of one function, in order.
static void write_code(struct binaries *binaries, struct recording *recording, const struct hot_place *places,
                       const struct hot_place *end, uint64_t weight_us)
{
    struct location function = *binaries_locate(binaries, places->binary, places->address, 0);
    uint64_t size = function.function_end - function.function_start;
    if (size <= MIN(MAX(SMALL_FUNCTION_BYTES, weight_us / US_PER_BYTE), MOST_CODE_BYTES)) {
        write_bytes(binaries, recording, places, function.function_start, function.function_end);
        return;
    }
    for (const struct hot_place *first = places, *last = first; first < end; first = ++last) {
        uint64_t stretch_us = first->weight_us;
        for (; last + 1 < end && last[1].address - last->address <= LONGEST_GAP_BYTES; last++)
            stretch_us += last[1].weight_us;
        uint64_t stop = MIN(last->address + LONGEST_GAP_BYTES / 2, function.function_end);
        // A stretch that has a good part of a function's time is kept however short the run.
        if (stop - first->address <= MIN(stretch_us / US_PER_BYTE, MOST_CODE_BYTES) ||
            (STRETCH_SHARE * stretch_us > weight_us && stop - first->address <= SMALL_FUNCTION_BYTES))
            write_bytes(binaries, recording, first, boundary_before(binaries, first, function.function_start),
                        stop);
    }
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

// Writes the places of the function that has the first of them, if it is hot, and returns those after it.
static const struct hot_place *write_function(struct hot_batch *hot, struct binaries *binaries,
                                              struct recording *recording, const struct hot_place *first)
{
    const struct location *location = binaries_locate(binaries, first->binary, first->address, 0);
    struct hot_place *function =
        table_upsert(hot->functions, &(struct hot_place){first->binary, location->function_start}, NULL);
    const struct hot_place *end = first, *all_end = table_row(&hot->instructions, hot->instructions.count);
    do
        function->weight_us += (end++)->weight_us;
    while (end < all_end && end->binary == first->binary && end->address < location->function_end);

    if (!function->is_written &&
        function->weight_us >= MAX(hot->total_us * HOT_PERCENT / 100, LEAST_HOT_US)) {
        function->is_written = true;
        write_code(binaries, recording, first, end, function->weight_us);
    }
    struct hot_place done = {0};
    for (const struct hot_place *place = first; place < end && function->is_written; place++) {
        location = binaries_locate(binaries, place->binary, place->address, 0);
        struct address row = {place->address, place->weight_us, recording->rank,
                              binaries_extend_stack(binaries, 0, location)};
        recording_write(recording, ROW_ADDRESS, &row);
        if (place->weight_us >= hot->total_us / NOTABLE_SHARE)
            write_context(binaries, recording, place, &done);
    }
    return end;
}

static void write_batch(void *argument)
{
    AUTO(alloc_free) struct hot_batch *batch = argument;
    struct recording *recording = batch->recording;
    vec_sort(batch->instructions.rows, batch->instructions.count, sizeof(struct hot_place), by_address);
    // A place that still has no name is in no stack, as inside MPI or a JIT compiler, so no listing shows it.
    TABLE_EACH (const struct hot_place, place, &batch->instructions)
        if (binaries_known_location(place->binary, place->address))
            place = write_function(batch, recording->binaries, recording, place) - 1;
    table_free(&batch->instructions);
    recording->open_tasks--;
}

void hot_code_write(struct hot_code *hot, struct recording *recording, uint64_t now_us)
{
    hot->next_write_us = 2 * now_us;
    if (!hot->instructions.count)
        return;
    struct hot_batch *batch = alloc_zeroed(1, sizeof *batch);
    *batch = (struct hot_batch){hot->instructions, &hot->functions, hot->total_us, recording};
    hot->instructions = TABLE_OF(struct hot_place, weight_us);
    recording->open_tasks++;
    worker_add(&recording->binaries->worker, write_batch, batch);
}
