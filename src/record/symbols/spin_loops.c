#include "record/symbols/spin_loops.h"

#include "base/a64.h"
#include "base/compiler.h"

#include <elf.h>
#include <string.h>

// OpenBLAS waits with eight nops: see YIELDING in its common.h.
static const char x86_pause[] = "\xf3\x90", x86_nops[] = "\x90\x90\x90\x90\x90\x90\x90\x90";

static bool has_bytes(const uint8_t *start, size_t size, const char *bytes)
{
    return memmem(start, size, bytes, strlen(bytes)) != NULL;
}

static bool x86_loop_is_around(struct machine_code code, size_t offset)
{
    enum { JUMP_BYTES = 2, SHORT_JUMP = 0xeb, SHORT_JUMP_IF = 0x70 };
    for (size_t end = offset + JUMP_BYTES; end <= MIN(code.size, offset + SPIN_LOOP_MOST_BYTES); end++) {
        uint8_t operation = code.bytes[end - JUMP_BYTES];
        size_t size = 256 - code.bytes[end - 1];
        if ((operation != SHORT_JUMP && (operation & 0xf0) != SHORT_JUMP_IF) ||
            size > MIN(end, SPIN_LOOP_MOST_BYTES) || end - size > offset)
            continue;
        const uint8_t *start = code.bytes + end - size;
        if (has_bytes(start, size, x86_pause) || has_bytes(start, size, x86_nops))
            return true;
    }
    return false;
}

static uint32_t word_at(struct machine_code code, size_t offset)
{
    uint32_t word;
    memcpy(&word, code.bytes + offset, sizeof word);
    return word;
}

// The encodings are those of the Arm Architecture Reference Manual, chapter C4.
static bool a64_is_spin_hint(uint32_t word)
{
    return word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf; // yield, wfe, isb
}

// The distance of b, b.cond, cbz, cbnz, tbz or tbnz; else 0.
static int64_t a64_branch_bytes(uint32_t word)
{
    if (a64_is_jump(word))
        return (int64_t)a64_target(word, 0);
    if (word >> 24 == 0x54 || a64_field(word, 25, 6) == 0x1a)
        return a64_signed(a64_field(word, 5, 19), 19) * A64_BYTES;
    return a64_field(word, 25, 6) == 0x1b ? a64_signed(a64_field(word, 5, 14), 14) * A64_BYTES : 0;
}

static bool a64_is_access(uint32_t word)
{
    return (word & 0x0a000000) == 0x08000000;
}

// A store, a call, or anything with floating point or vectors.
static bool a64_is_work(uint32_t word)
{
    if (a64_is_access(word))
        return a64_field(word, 26, 1) || !a64_field(word, 22, 2);
    unsigned group = a64_field(word, 25, 4);
    return (group & 7) == 7 || group <= 2 || a64_is_call(word) || a64_is_indirect_call(word);
}

// libgomp has no hint on Arm, so any loop that reads memory and does no work is taken to wait.
static bool a64_loop_is_around(struct machine_code code, size_t offset)
{
    for (size_t at = offset; at + A64_BYTES <= MIN(code.size, offset + SPIN_LOOP_MOST_BYTES);
         at += A64_BYTES) {
        int64_t distance = a64_branch_bytes(word_at(code, at));
        size_t back = (size_t)-distance;
        if (distance >= 0 || back > MIN(at, SPIN_LOOP_MOST_BYTES) || at - back > offset)
            continue;
        bool reads = false, works = false;
        for (size_t inside = at - back; inside < at; inside += A64_BYTES) {
            reads |= a64_is_access(word_at(code, inside));
            works |= a64_is_work(word_at(code, inside));
        }
        if (reads && !works)
            return true;
    }
    return false;
}

bool spin_loop_is_around(struct machine_code code, size_t offset)
{
    if (code.machine == EM_AARCH64)
        return a64_loop_is_around(code, offset - offset % A64_BYTES);
    return code.machine == EM_X86_64 && x86_loop_is_around(code, offset);
}

bool spin_hint_is_in(struct machine_code code)
{
    for (size_t at = 0; code.machine == EM_AARCH64 && at + A64_BYTES <= code.size; at += A64_BYTES)
        if (a64_is_spin_hint(word_at(code, at)))
            return true;
    return code.machine == EM_X86_64 && has_bytes(code.bytes, code.size, x86_pause);
}
