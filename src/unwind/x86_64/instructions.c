#include "unwind/instructions.h"

enum { LONGEST_CALL_BYTES = 7, ENDBR64 = 0xfa1e0ff3 };

// Consumes the bytes if they come next. They are given as a little-endian number.
static bool accept(struct cursor *in, uint64_t bytes, unsigned size)
{
    struct cursor ahead = *in;
    if (cursor_uint(&ahead, size) != bytes || ahead.failed)
        return false;
    *in = ahead;
    return true;
}

// The length of `call r/m64`, from its ModRM and SIB bytes; 0 if ModRM names another operation.
static unsigned indirect_call_bytes(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, operation = modrm >> 3 & 7, operand = modrm & 7;
    if (operation != 2)
        return 0;
    bool has_sib = mode != 3 && operand == 4;
    bool has_no_base = mode == 0 && (has_sib ? sib & 7 : operand) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

// A stub is `[endbr64] [bnd] jmp *slot(%rip)`.
static uint64_t through_stub(struct memory *memory, uint64_t target)
{
    struct cursor in = memory_view(memory, target, 16);
    accept(&in, ENDBR64, 4);
    accept(&in, 0xf2, 1);
    if (!accept(&in, 0x25ff, 2))
        return target;
    uint64_t slot = (uint64_t)cursor_int(&in, 4), beyond;
    return memory_word(memory, target + cursor_offset(&in) + slot, &beyond) ? beyond : 0;
}

bool instructions_follow_call(struct memory *memory, uint64_t address, uint64_t *target)
{
    uint8_t code[LONGEST_CALL_BYTES + 1] = {0};
    if (!memory_read(memory, address - LONGEST_CALL_BYTES, code, LONGEST_CALL_BYTES))
        return false;
    const uint8_t *end = code + LONGEST_CALL_BYTES;
    *target = 0;
    if (end[-5] == 0xe8) {
        struct cursor distance = cursor_over(end - 4, 4);
        *target = through_stub(memory, address + (uint64_t)cursor_int(&distance, 4));
        return true;
    }
    for (const uint8_t *start = code; start <= end - 2; start++)
        if (start[0] == 0xff && indirect_call_bytes(start[1], start[2]) == end - start)
            return true;
    return false;
}

uint64_t instructions_frame_bytes(struct memory *memory, uint64_t start)
{
    struct cursor in = memory_view(memory, start, 64);
    accept(&in, ENDBR64, 4);
    if (!accept(&in, 0xe5894855, 4)) // push %rbp; mov %rsp,%rbp
        return 0;
    uint64_t bytes = 0;
    for (;;) {
        if (accept(&in, 0xec8348, 3)) // sub $imm8,%rsp
            return bytes + cursor_uint(&in, 1) % 0x80;
        if (accept(&in, 0xec8148, 3)) // sub $imm32,%rsp
            return bytes + cursor_uint(&in, 4) % 0x80000000;
        accept(&in, 0x41, 1);
        if ((cursor_uint(&in, 1) & 0xf8) != 0x50) // push
            return bytes;
        bytes += sizeof(uint64_t);
    }
}

// `mov $SYS_rt_sigreturn, %rax; syscall`
static bool is_signal_return(struct memory *memory, uint64_t address)
{
    struct cursor in = memory_view(memory, address, 9);
    return accept(&in, 0x0fc0c748, 7) && accept(&in, 0x050f, 2);
}

// Stubs have tables, but the agent's return from a signal has none. A caller's address is the byte before it.
enum rule_kind instructions_rule(struct memory *memory, uint64_t address)
{
    return is_signal_return(memory, address + 1) ? RULE_SIGNAL : RULE_NONE;
}

struct rule instructions_amend_rule(struct memory *memory, uint64_t address, struct address_range function,
                                    struct rule rule)
{
    (void)memory, (void)address, (void)function;
    return rule;
}

bool instructions_direct_call(struct memory *memory, uint64_t address, uint64_t *target)
{
    struct cursor in = memory_view(memory, address - 5, 5);
    if (!accept(&in, 0xe8, 1))
        return false;
    *target = address + (uint64_t)cursor_int(&in, 4);
    return !in.failed;
}

// Looks at every byte for a ModRM that is relative to the instruction pointer.
size_t instructions_variables(struct memory *memory, struct cursor code, uint64_t start, uint64_t *variables,
                              size_t capacity)
{
    (void)memory; // the linker leaves no hidden variable in the GOT
    size_t size = cursor_remaining(&code), count = 0;
    for (size_t at = 0; at + 5 <= size && count < capacity; at++) {
        if ((code.at[at] & 0xc7) != 5)
            continue;
        struct cursor in = cursor_over(code.at + at + 1, 4);
        int64_t distance = cursor_int(&in, 4);
        if (distance > 0 && distance < 1 << 26) // data follows the code, and not by far
            variables[count++] = start + at + 5 + (uint64_t)distance;
    }
    return count;
}
