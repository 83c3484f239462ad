#include "unwind/python/lines.h"

// The rest of a table, which is fetched a part at a time.
struct stream {
    struct memory *memory;
    uint64_t address, size;
    struct cursor part;
    bool failed;
};

static bool has_more(const struct stream *in)
{
    return !in->failed && (in->size || cursor_remaining(&in->part));
}

static uint8_t next_byte(struct stream *in)
{
    if (UNLIKELY(!cursor_remaining(&in->part))) {
        in->part = memory_view(in->memory, in->address, in->size);
        in->address += cursor_remaining(&in->part);
        in->size -= cursor_remaining(&in->part);
        in->failed |= !cursor_remaining(&in->part);
    }
    return in->failed ? 0 : *in->part.at++;
}

// Groups of six bits, lowest first.
static uint32_t next_number(struct stream *in)
{
    enum { GROUP_BITS = 6, MORE = 1 << GROUP_BITS };
    uint32_t number = 0;
    for (unsigned shift = 0, byte = MORE; byte & MORE && shift < 32; shift += GROUP_BITS) {
        byte = next_byte(in);
        number |= byte % MORE << shift;
    }
    return number;
}

static int32_t next_signed(struct stream *in)
{
    uint32_t number = next_number(in);
    return (int32_t)(number >> 1) * (number & 1 ? -1 : 1);
}

// Each pair is a step in the bytecode, and the step in lines that takes effect there.
static int64_t steps_in_3_9(struct stream *in, uint64_t offset)
{
    int64_t steps = 0;
    for (uint64_t start = 0; has_more(in) && (start += next_byte(in)) <= offset;)
        steps += (int8_t)next_byte(in);
    return steps;
}

// Each pair is the length of a range, and the step in lines at its start.
static int64_t steps_in_3_10(struct stream *in, uint64_t offset)
{
    enum { NO_LINE = -128 };
    int64_t steps = 0;
    for (uint64_t end = 0; has_more(in) && end <= offset;) {
        end += next_byte(in);
        int8_t step = (int8_t)next_byte(in);
        steps += step == NO_LINE ? 0 : step;
    }
    return steps;
}

// An entry's first byte has its form and the number of instructions that it covers. Columns are skipped.
static int64_t steps_since_3_11(struct stream *in, uint64_t offset)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14 };
    int64_t steps = 0;
    for (uint64_t end = 0; has_more(in) && end <= offset;) {
        unsigned first = next_byte(in), form = first >> 3 & 15;
        end += 2 * (uint64_t)(first % 8 + 1);
        if (form < NO_COLUMNS)
            next_byte(in);
        if (form >= ONE_LINE && form < NO_COLUMNS) {
            steps += form - ONE_LINE;
            next_byte(in);
        }
        if (form == NO_COLUMNS || form == LONG)
            steps += next_signed(in);
        for (int skipped = 0; form == LONG && skipped < 3; skipped++)
            next_number(in);
    }
    return steps;
}

uint32_t python_line_at(struct memory *memory, struct python_line_table table, uint64_t offset)
{
    struct stream in = {memory, table.address, table.size};
    int64_t line = table.first_line + (table.minor == 9    ? steps_in_3_9(&in, offset)
                                       : table.minor == 10 ? steps_in_3_10(&in, offset)
                                                           : steps_since_3_11(&in, offset));
    return in.failed || line < 0 || line > UINT32_MAX ? 0 : (uint32_t)line;
}
