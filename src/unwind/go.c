// The layouts are pcHeader, functab and _func, and the encoding is that of `step`, in Go's src/runtime.
#include "unwind/go.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum { AT_FRAME_SIZES = 16, AT_FLAGS_1_18 = 37, AT_FLAGS_1_20 = 41 };
enum { STARTS_STACK = 1, SWITCHES_STACK = 2 };
enum { MOST_STEPS = 1 << 16, LONGEST_STEP_BYTES = 10 };

struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_bytes, pointer_bytes;
    uint64_t function_count, file_count, code_start;
    uint64_t names, units, files, values, functions; // offsets from the header
};

struct function {
    uint32_t start, description;
};

static bool read_header(struct memory *memory, uint64_t table, struct header *header)
{
    return memory_read(memory, table, header, sizeof *header) && header->function_count <= UINT32_MAX &&
           (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20);
}

uint64_t go_code_start(struct memory *memory, uint64_t table)
{
    struct header header;
    return read_header(memory, table, &header) ? header.code_start : 0;
}

// One more entry than there are functions gives the end of the last.
static bool find_function(struct memory *memory, uint64_t list, uint64_t count, uint64_t offset,
                          struct function *found)
{
    uint64_t low = 0, high = count + 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        struct function entry;
        if (!memory_read(memory, list + middle * sizeof entry, &entry, sizeof entry))
            return false;
        if (entry.start <= offset) {
            *found = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 && low <= count;
}

// Each step is a change of the value, in zigzag form, and the number of instructions for which it holds.
// Negative if there is no value.
static int64_t value_at(struct memory *memory, uint64_t steps, uint64_t instruction)
{
    int64_t value = -1;
    for (uint64_t count = 0, end = 0; count < MOST_STEPS; count++) {
        struct cursor in = memory_view(memory, steps, LONGEST_STEP_BYTES);
        uint32_t change = (uint32_t)cursor_uleb(&in);
        end += (uint32_t)cursor_uleb(&in);
        if (in.failed || (!change && count))
            break;
        value += change & 1 ? -(int64_t)(change / 2) - 1 : (int64_t)(change / 2);
        if (instruction < end)
            return value;
        steps += cursor_offset(&in);
    }
    return -1;
}

// Where calls link, Go saves the return address at the bottom of a frame.
static struct rule rule_for_frame(int64_t size_bytes)
{
    enum { WORD = sizeof(uint64_t) };
    if (size_bytes < 0 || size_bytes >= (MACHINE_LINKS ? RULE_UNKNOWN_RISE * WORD : INT32_MAX - WORD))
        return (struct rule){.kind = RULE_NONE};
    if (!MACHINE_LINKS)
        return (struct rule){(int32_t)size_bytes + WORD, RULE_FROM_SP};
    return size_bytes ? (struct rule){WORD, RULE_FROM_SP, (uint32_t)(size_bytes / WORD - 1)}
                      : (struct rule){0, RULE_LINKED};
}

bool go_rule(struct memory *memory, uint64_t table, uint64_t offset, struct rule *rule)
{
    struct header header;
    struct function function = {0};
    if (!read_header(memory, table, &header) || !header.instruction_bytes ||
        !find_function(memory, table + header.functions, header.function_count, offset, &function))
        return false;
    uint64_t description = table + header.functions + function.description;
    uint32_t sizes;
    uint8_t flags;
    if (!memory_read(memory, description + AT_FRAME_SIZES, &sizes, sizeof sizes) || !sizes ||
        !memory_read(memory, description + (header.magic == MAGIC_1_18 ? AT_FLAGS_1_18 : AT_FLAGS_1_20),
                     &flags, sizeof flags))
        return false;
    // The runtime works on a stack of its own, which starts where it switched to that.
    *rule = flags & (STARTS_STACK | SWITCHES_STACK)
                ? (struct rule){.kind = RULE_ROOT}
                : rule_for_frame(value_at(memory, table + header.values + sizes,
                                          (offset - function.start) / header.instruction_bytes));
    return true;
}
