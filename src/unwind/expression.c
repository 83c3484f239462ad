#include "unwind/expression.h"

// DWARF 5, section 7.7.1.
enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, // then signed, and both again for 2, 4 and 8 bytes
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_BREG0 = 0x70,
    OP_BREGX = 0x92,
};

enum { MAX_OPERANDS = 16, NUMBERED_OPERATIONS = 32 };

// An operation that only pushes.
static bool produce(unsigned opcode, struct cursor *code, const struct registers *registers, uint64_t *value)
{
    if (opcode - OP_LIT0 < NUMBERED_OPERATIONS) {
        *value = opcode - OP_LIT0;
    } else if (opcode - OP_BREG0 < NUMBERED_OPERATIONS && register_is_known(registers, opcode - OP_BREG0)) {
        *value = registers->value[opcode - OP_BREG0] + (uint64_t)cursor_sleb(code);
    } else if (opcode == OP_BREGX) {
        code->failed |= !register_constant(cursor_uleb(code), value);
        *value += (uint64_t)cursor_sleb(code);
    } else if (opcode >= OP_CONST1U && opcode <= OP_CONST8S) {
        unsigned size = 1U << (opcode - OP_CONST1U) / 2;
        *value = opcode % 2 ? (uint64_t)cursor_int(code, size) : cursor_uint(code, size);
    } else if (opcode == OP_CONSTU || opcode == OP_CONSTS) {
        *value = opcode == OP_CONSTS ? (uint64_t)cursor_sleb(code) : cursor_uleb(code);
    } else {
        return false;
    }
    return true;
}

static bool combine(unsigned opcode, uint64_t *left, uint64_t right)
{
    switch (opcode) {
    case OP_AND:
        *left &= right;
        return true;
    case OP_OR:
        *left |= right;
        return true;
    case OP_PLUS:
        *left += right;
        return true;
    case OP_MINUS:
        *left -= right;
        return true;
    case OP_MUL:
        *left *= right;
        return true;
    case OP_SHL:
        *left = right < 64 ? *left << right : 0;
        return true;
    case OP_GE:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

bool expression_evaluate(struct cursor code, struct memory *stack, const struct registers *registers,
                         const uint64_t *initial, uint64_t *result)
{
    uint64_t operands[MAX_OPERANDS + 1] = {0}, *top = operands; // the first is never used
    if (initial)
        *++top = *initial;
    while (cursor_remaining(&code)) {
        unsigned opcode = (unsigned)cursor_uint(&code, 1);
        uint64_t value;
        bool done = top > operands;
        if (produce(opcode, &code, registers, &value)) {
            done = top < operands + MAX_OPERANDS;
            if (done)
                *++top = value;
        } else if (opcode == OP_DEREF) {
            done = done && memory_word(stack, *top, top);
        } else if (opcode == OP_PLUS_UCONST) {
            *top += cursor_uleb(&code);
        } else if (done) {
            top--;
            done = opcode == OP_DROP || (top > operands && combine(opcode, top, top[1]));
        }
        if (!done)
            return false;
    }
    *result = *top;
    return top > operands && !code.failed;
}
