#include "unwind/instructions.h"

#include "base/a64.h"

enum { LONGEST_STUB = 6, GENERAL_REGISTERS = 32 };

uint32_t instructions_word_at(struct memory *memory, uint64_t address)
{
    struct cursor in = memory_view(memory, address, A64_BYTES);
    return address % A64_BYTES ? 0 : (uint32_t)cursor_uint(&in, A64_BYTES);
}

// x16 and x17 are the linker's.
static bool is_scratch(unsigned number)
{
    return number / 2 == 8;
}

static uint64_t through_stub(struct memory *memory, uint64_t target)
{
    uint64_t start = target + (a64_is_hint(instructions_word_at(memory, target)) ? A64_BYTES : 0), beyond;
    uint32_t first = instructions_word_at(memory, start),
             second = instructions_word_at(memory, start + A64_BYTES);
    uint64_t slot = a64_stub_slot(first, second, start);
    if (slot)
        return memory_word(memory, slot, &beyond) ? machine_code_address(beyond) : 0;
    // A veneer leads to what lies too far off for a call.
    return a64_is_adrp(first) && is_scratch(a64_destination(first)) ? 0 : target;
}

bool instructions_direct_call(struct memory *memory, uint64_t address, uint64_t *target)
{
    uint32_t word = instructions_word_at(memory, address - A64_BYTES);
    *target = a64_target(word, address - A64_BYTES);
    return a64_is_call(word);
}

bool instructions_follow_call(struct memory *memory, uint64_t address, uint64_t *target)
{
    bool is_direct = instructions_direct_call(memory, address, target);
    *target = is_direct ? through_stub(memory, *target) : 0;
    return is_direct || a64_is_indirect_call(instructions_word_at(memory, address - A64_BYTES));
}

// It touches only the linker's registers, until it jumps through one.
static bool is_in_stub(struct memory *memory, uint64_t pc)
{
    for (int i = 0; i < LONGEST_STUB; i++, pc += A64_BYTES) {
        uint32_t word = instructions_word_at(memory, pc);
        uint64_t offset;
        if (a64_is_indirect_jump(word))
            return is_scratch(a64_source(word));
        bool writes = a64_is_adrp(word) || a64_is_load(word, &offset) || a64_is_addition(word, &offset);
        if (writes ? !is_scratch(a64_destination(word)) : !a64_is_hint(word))
            break;
    }
    return false;
}

// `mov x8, #139; svc #0`. The address is in either, or just before them.
static bool is_signal_return(struct memory *memory, uint64_t address)
{
    uint64_t pc = (address + 1) & ~(A64_BYTES - 1ULL), code;
    pc -= instructions_word_at(memory, pc) == 0xd4000001 ? A64_BYTES : 0;
    return memory_word(memory, pc, &code) && code == 0xd4000001d2801168;
}

enum rule_kind instructions_rule(struct memory *memory, uint64_t address)
{
    return is_signal_return(memory, address) ? RULE_SIGNAL
           : is_in_stub(memory, address)     ? RULE_LINKED
                                             : RULE_NONE;
}

// What the registers are known to hold.
struct tracker {
    uint64_t held[GENERAL_REGISTERS];
    uint64_t *loaded_from[GENERAL_REGISTERS]; // the variable, in the list
    uint64_t *end;                            // of the list, which has room for two more
};

static void track(struct tracker *tracker, struct memory *memory, uint32_t word, uint64_t address)
{
    unsigned source = a64_source(word), destination = a64_destination(word);
    uint64_t base = tracker->held[source], offset, result = 0, *variable = NULL;
    // What is loaded only to be loaded through is a slot of the GOT, which holds the variable's address.
    if ((word & 0xbffffc00) == 0xb9400000 && tracker->loaded_from[source]) {
        memory_word(memory, *tracker->loaded_from[source], tracker->loaded_from[source]);
        tracker->loaded_from[source] = NULL;
    } else if (a64_is_adrp(word)) {
        result = a64_page(word, address);
    } else if (a64_is_addition(word, &offset)) {
        result = base ? (*tracker->end++ = base + offset) : 0;
    } else if (a64_is_load(word, &offset)) {
        variable = base ? tracker->end++ : NULL;
        if (variable)
            *variable = base + offset;
    } else if (word >> 22 == 0x2a5 && base) { // ldp
        offset = (uint64_t)a64_signed(a64_field(word, 15, 7), 7) * sizeof(uint64_t);
        *tracker->end++ = base + offset;
        *tracker->end++ = base + offset + sizeof(uint64_t);
    } else {
        return;
    }
    tracker->held[destination] = result;
    tracker->loaded_from[destination] = variable;
}

// Follows each adrp into the additions and loads that use it. Branches are ignored, which can only add some.
size_t instructions_variables(struct memory *memory, struct cursor code, uint64_t start, uint64_t *variables,
                              size_t capacity)
{
    struct tracker tracker = {.end = variables};
    while (cursor_remaining(&code) && tracker.end + 2 <= variables + capacity) {
        uint64_t address = start + cursor_offset(&code);
        track(&tracker, memory, (uint32_t)cursor_uint(&code, A64_BYTES), address);
    }
    return (size_t)(tracker.end - variables);
}
