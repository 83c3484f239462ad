// Up to version 14, LLVM describes a frame only after its whole prologue, and says nothing of an epilogue.
// There the instructions tell more than the tables: those that lead straight here, or straight to the end.
#include "unwind/instructions.h"

#include "base/a64.h"

enum { LONGEST_EDGE = 24, WORD_BYTES = 8, NOWHERE = INT32_MIN };

// What some instructions do to a frame. Places are measured from a stack pointer.
struct effect {
    int64_t rise_bytes; // of the stack pointer
    int64_t fp_at, link_at;
    bool loads, sets_fp;
};

#define NO_EFFECT ((struct effect){0, NOWHERE, NOWHERE})

static bool is_in_record(unsigned number)
{
    return number == REGISTER_FP || number == REGISTER_LINK;
}

static bool has_places(const struct effect *effect)
{
    return effect->fp_at != NOWHERE || effect->link_at != NOWHERE;
}

static void place_register(struct effect *effect, unsigned number, int64_t at)
{
    if (is_in_record(number))
        *(number == REGISTER_FP ? &effect->fp_at : &effect->link_at) = at;
}

static bool read_transfer(uint32_t word, struct effect *effect)
{
    enum { MOVES_AFTER = 1, MOVES_BEFORE = 3 };
    bool is_pair = (word & 0x3a000000) == 0x28000000, is_scaled = (word & 0x3b000000) == 0x39000000;
    bool is_vector = a64_field(word, 26, 1);
    unsigned size = a64_field(word, 30, 2), mode = is_scaled ? 0 : a64_field(word, is_pair ? 23 : 10, 2);
    if (is_pair ? size == 1 && !is_vector : !is_scaled && (word & 0x3b200000) != 0x38000000)
        return false;
    int64_t offset = is_pair ? a64_signed(a64_field(word, 15, 7), 7) * (4 << (is_vector ? size : size / 2))
                     : is_scaled ? a64_field(word, 10, 12) << size
                                 : a64_signed(a64_field(word, 12, 9), 9);
    bool moves = mode == MOVES_AFTER || mode == MOVES_BEFORE, is_on_stack = a64_source(word) == REGISTER_SP;
    effect->rise_bytes = moves && is_on_stack ? offset : 0;
    effect->loads = a64_field(word, 22, 1);
    int64_t at = mode == MOVES_AFTER ? 0 : offset;
    if (!is_vector)
        place_register(effect, a64_destination(word), at);
    if (!is_vector && is_pair)
        place_register(effect, a64_field(word, 10, 5), at + WORD_BYTES);
    if (has_places(effect))
        return is_on_stack && size == (is_pair ? 2 : 3);
    return !moves || !is_in_record(a64_source(word));
}

// Places are from the stack pointer before it. False for a branch, and for whatever is not understood.
static bool read_effect(uint32_t word, struct effect *effect)
{
    *effect = NO_EFFECT;
    if ((word & 0xbf8003ff) == 0x910003ff) { // add or sub sp, sp, #number
        int64_t bytes = (int64_t)a64_field(word, 10, 12) << 12 * a64_field(word, 22, 1);
        effect->rise_bytes = a64_field(word, 30, 1) ? -bytes : bytes;
        return true;
    }
    bool computes = a64_field(word, 26, 3) == 4 || (a64_field(word, 25, 3) & 5) == 5;
    if (!computes)
        return a64_is_hint(word) || read_transfer(word, effect);
    effect->sets_fp = a64_destination(word) == REGISTER_FP;
    return a64_destination(word) <= REGISTER_FP;
}

static void add_places(struct effect *frame, const struct effect *effect, int64_t from)
{
    if (effect->fp_at != NOWHERE)
        frame->fp_at = from + effect->fp_at;
    if (effect->link_at != NOWHERE)
        frame->link_at = from + effect->link_at;
}

// A jump out of the function ends it only just after its frame has gone: it may lead to a cold part.
static bool leaves(struct memory *memory, uint64_t pc, struct address_range function)
{
    uint32_t word = instructions_word_at(memory, pc);
    uint64_t target = a64_target(word, pc);
    struct effect before;
    if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) // ret, retaa, retab
        return true;
    return a64_is_jump(word) && (target < function.start || target >= function.end) &&
           read_effect(instructions_word_at(memory, pc - A64_BYTES), &before) && before.rise_bytes > 0;
}

static bool read_epilogue(struct memory *memory, uint64_t pc, struct address_range function,
                          struct effect *frame)
{
    *frame = NO_EFFECT;
    for (uint64_t end = MIN(function.end, pc + LONGEST_EDGE * A64_BYTES); pc < end; pc += A64_BYTES) {
        struct effect effect;
        if (!read_effect(instructions_word_at(memory, pc), &effect))
            return leaves(memory, pc, function);
        if (effect.rise_bytes < 0 || effect.sets_fp || (has_places(&effect) && !effect.loads))
            break;
        add_places(frame, &effect, frame->rise_bytes);
        frame->rise_bytes += effect.rise_bytes;
    }
    return false;
}

// It is read backwards, since a function may test its arguments before it makes a frame.
static bool read_prologue(struct memory *memory, uint64_t pc, uint64_t start, struct effect *frame)
{
    *frame = NO_EFFECT;
    struct effect effect;
    for (int count = 0; count < LONGEST_EDGE && pc > start; count++) {
        pc -= A64_BYTES;
        if (!read_effect(instructions_word_at(memory, pc), &effect))
            break;
        if (effect.rise_bytes > 0 || (has_places(&effect) && effect.loads))
            return false;
        frame->rise_bytes -= effect.rise_bytes;
        frame->sets_fp |= effect.sets_fp;
        add_places(frame, &effect, frame->rise_bytes);
    }
    if (!frame->sets_fp)
        frame->fp_at = frame->link_at = NOWHERE; // both are still in their registers
    return frame->rise_bytes && (!frame->sets_fp || frame->fp_at != NOWHERE);
}

struct rule instructions_amend_rule(struct memory *memory, uint64_t address, struct address_range function,
                                    struct rule rule)
{
    struct effect frame;
    bool seems_frameless = rule.kind == RULE_LINKED && !rule.offset;
    if (rule.kind == RULE_ROOT || address % A64_BYTES ||
        !(read_epilogue(memory, address, function, &frame) ||
          (seems_frameless && read_prologue(memory, address, function.start, &frame))))
        return rule;
    if (!has_places(&frame))
        return (struct rule){(int32_t)frame.rise_bytes, RULE_LINKED};
    int64_t anchor = frame.link_at + WORD_BYTES, rise_words = (frame.rise_bytes - anchor) / WORD_BYTES;
    bool has_record = frame.fp_at == frame.link_at - WORD_BYTES;
    if (frame.link_at < 0 || (!has_record && frame.fp_at != NOWHERE) || rise_words < 0 ||
        rise_words >= RULE_UNKNOWN_RISE)
        return rule;
    return (struct rule){(int32_t)anchor, RULE_FROM_SP, (uint32_t)rise_words, .fp_slot = has_record ? 2 : 0};
}
