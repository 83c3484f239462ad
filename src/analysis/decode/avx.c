#include "analysis/decode/avx.h"

#include "base/cursor.h"

#include <stdio.h>
#include <string.h>

enum { VEX_2_BYTES = 0xc5, VEX_3_BYTES = 0xc4, EVEX = 0x62, ZERO_UPPER = 0x77 };
enum { MAP_0F = 1, MAP_0F38 = 2, MAP_0F3A = 3, MAP_HALF = 5, MAP_HALF_FUSED = 6 };

struct encoding {
    unsigned map, opcode;
    unsigned prefix; // that it stands for: none, 66, F3 or F2
    unsigned length; // of the vectors: 128 bits, doubled so many times
    unsigned target, source, other;
    bool is_wide, is_evex, has_memory;
};

static void read_prefix(struct cursor *in, unsigned escape, struct encoding *encoding)
{
    unsigned first = (unsigned)cursor_uint(in, 1);
    unsigned second = escape == VEX_2_BYTES ? first & 0x7f : (unsigned)cursor_uint(in, 1);
    *encoding = (struct encoding){.map = escape == VEX_2_BYTES ? MAP_0F : first & 7,
                                  .prefix = second & 3,
                                  .length = second >> 2 & 1,
                                  .target = ~first >> 4 & 8,
                                  .source = ~second >> 3 & 15,
                                  .other = escape == VEX_2_BYTES ? 0 : ~first >> 2 & 8,
                                  .is_wide = second >> 7,
                                  .is_evex = escape == EVEX};
    if (!encoding->is_evex)
        return;
    unsigned third = (unsigned)cursor_uint(in, 1);
    // Between registers, the bit for a broadcast turns the length into a rounding mode.
    bool rounds = third & 0x10 && cursor_remaining(in) > 1 && in->at[1] >> 6 == 3;
    encoding->length = rounds ? 2 : third >> 5 & 3;
    encoding->target |= ~first & 16;
    encoding->source |= ~third << 1 & 16;
    encoding->other |= ~first >> 2 & 16;
}

static bool has_immediate(const struct encoding *encoding)
{
    static const uint8_t opcodes[] = {0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6};
    return encoding->map == MAP_0F3A ||
           (encoding->map == MAP_0F && memchr(opcodes, (int)encoding->opcode, sizeof opcodes));
}

static void read_operands(struct cursor *in, struct encoding *encoding)
{
    unsigned byte = (unsigned)cursor_uint(in, 1), mode = byte >> 6, base = byte & 7;
    encoding->target |= byte >> 3 & 7;
    encoding->other |= base;
    encoding->has_memory = mode != 3;
    if (encoding->has_memory && base == 4)
        base = cursor_uint(in, 1) & 7;
    cursor_take(in, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
    cursor_take(in, has_immediate(encoding));
}

static bool name_plain(const struct encoding *encoding, struct instruction *instruction)
{
    static const char *const stems[16] = {[0x1] = "sqrt", [0x8] = "add", [0x9] = "mul", [0xc] = "sub",
                                          [0xd] = "min",  [0xe] = "div", [0xf] = "max"};
    static const char *const types[] = {"ps", "pd", "ss", "sd"}, *const halves[] = {"ph", "ph", "sh", "sh"};
    const char *stem = stems[encoding->opcode & 15];
    if ((encoding->map != MAP_0F && encoding->map != MAP_HALF) || encoding->opcode >> 4 != 5 || !stem)
        return false;
    (void)snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "v%s%s", stem,
                   (encoding->map == MAP_0F ? types : halves)[encoding->prefix]);
    return true;
}

static bool name_fused(const struct encoding *encoding, struct instruction *instruction)
{
    static const char *const stems[] = {"fmaddsub", "fmsubadd", "fmadd",  "fmadd",  "fmsub",
                                        "fmsub",    "fnmadd",   "fnmadd", "fnmsub", "fnmsub"};
    static const char *const orders[] = {"132", "213", "231"};
    unsigned order = (encoding->opcode >> 4) - 9, stem = (encoding->opcode & 15) - 6;
    if ((encoding->map != MAP_0F38 && encoding->map != MAP_HALF_FUSED) || encoding->prefix != 1 ||
        order >= COUNT_OF(orders) || stem >= COUNT_OF(stems))
        return false;
    (void)snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "v%s%s%c%c", stems[stem],
                   orders[order], stem > 2 && stem % 2 ? 's' : 'p',
                   encoding->map == MAP_HALF_FUSED ? 'h' : "sd"[encoding->is_wide]);
    return true;
}

static void spell(const struct encoding *encoding, struct instruction *instruction)
{
    char width = "xyzz"[encoding->length], source[16] = "", other[16] = "[memory]";
    if (!name_plain(encoding, instruction) && !name_fused(encoding, instruction)) {
        (void)snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "(%s)",
                       encoding->is_evex ? "avx-512" : "avx");
        (void)snprintf(instruction->operands, sizeof instruction->operands, "opcode %u:%02x on %cmm%s",
                       encoding->map, encoding->opcode, width, encoding->has_memory ? " and [memory]" : "");
        return;
    }
    bool is_scalar = instruction->mnemonic[strlen(instruction->mnemonic) - 2] == 's';
    width = is_scalar ? 'x' : width;
    if (is_scalar || !strstr(instruction->mnemonic, "sqrt"))
        (void)snprintf(source, sizeof source, "%cmm%u, ", width, encoding->source % 32);
    if (!encoding->has_memory)
        (void)snprintf(other, sizeof other, "%cmm%u", width, encoding->other % 32);
    (void)snprintf(instruction->operands, sizeof instruction->operands, "%cmm%u, %s%s", width,
                   encoding->target, source, other);
}

bool avx_spell(const uint8_t *bytes, size_t size, struct instruction *instruction)
{
    struct cursor in = cursor_over(bytes, size);
    unsigned escape = (unsigned)cursor_uint(&in, 1);
    if (escape != VEX_2_BYTES && escape != VEX_3_BYTES && escape != EVEX)
        return false;
    struct encoding encoding;
    read_prefix(&in, escape, &encoding);
    encoding.opcode = (unsigned)cursor_uint(&in, 1);
    if (encoding.is_evex || encoding.map != MAP_0F || encoding.opcode != ZERO_UPPER)
        read_operands(&in, &encoding);
    if (in.failed)
        return false;
    instruction->size = (uint32_t)cursor_offset(&in);
    spell(&encoding, instruction);
    return true;
}
