#include "analysis/decode/sve.h"

#include "base/a64.h"
#include "base/compiler.h"
#include "core/buffer.h"

#include <stdio.h>
#include <string.h>

// In an operand's text, a capital stands for a field. See append_field.
#define MERGING "D, G/m, D, N"
#define UNARY "D, G/m, N"
#define FUSED "D, G/m, N, M"
#define PLAIN "D, N, M"
#define REDUCING "S, G, N"

// Names are in the order of the field that `selector` covers, and "-" is none.
static const struct form {
    uint32_t mask, value, selector;
    const char *names, *operands;
} forms[] = {
    {0xff30e000, 0x65008000, 0xf0000,
     "fadd fsub fmul fsubr fmaxnm fminnm fmax fmin fabd fscale fmulx - fdivr fdiv", MERGING},
    {0xff38e3c0, 0x65188000, 0x70000, "fadd fsub fmul fsubr fmaxnm fminnm fmax fmin", "D, G/m, D, #C"},
    {0xff20e000, 0x65000000, 0x1c00, "fadd fsub fmul - - - frecps frsqrts", PLAIN},
    {0xff200000, 0x65200000, 0xe000, "fmla fmls fnmla fnmls fmad fmsb fnmad fnmsb", FUSED},
    {0xff38e000, 0x6500a000, 0x70000, "frintn frintp frintm frintz frinta - frintx frinti", UNARY},
    {0xff3ee000, 0x650ca000, 0x10000, "frecpx fsqrt", UNARY},
    {0xff3efc00, 0x650e3000, 0x10000, "frecpe frsqrte", "D, N"},
    {0xff38e000, 0x65002000, 0x70000, "faddv - - - fmaxnmv fminnmv fmaxv fminv", REDUCING},
    {0xff3fe000, 0x65182000, 0, "fadda", "S, G, S, N"},
    {0xffa0f800, 0x64a00000, 0x400, "fmla fmls", "D, N, L"},
    {0xffa0fc00, 0x64a02000, 0, "fmul", "D, N, L"},
    {0xff3ee000, 0x041ca000, 0x10000, "fabs fneg", UNARY},
    {0xff20f800, 0x04200000, 0x400, "add sub", PLAIN},
    {0xff38e000, 0x04000000, 0x70000, "add sub - subr", MERGING},
    {0xff38e000, 0x04100000, 0x70000, "mul - smulh umulh sdiv udiv sdivr udivr", MERGING},
    {0xff20c000, 0x04004000, 0x2000, "mla mls", FUSED},
    {0xffe0fc00, 0x04603000, 0, "orr", "zR.d, zQ.d, zP.d"},
    {0xfffffc00, 0x0420bc00, 0, "movprfx", "zR, zQ"},
    {0xff20f410, 0x25201400, 0x800, "whilelt whilelo", "pR.T, xQ, xP"},
    {0xff20f410, 0x25200400, 0x800, "whilelt whilelo", "pR.T, wQ, wP"},
    {0xff3ffff0, 0x2518e3e0, 0, "ptrue", "pR.T"},
    {0xff3fffe0, 0x0420e3e0, 0xc00000, "cntb cnth cntw cntd", "xR"},
    {0xff3fffe0, 0x0430e3e0, 0xc00000, "incb inch incw incd", "xR"},
    {0xffe0e000, 0xa4004000, 0, "ld1b", "{zR.b}, G/z, [B, xP]"},
    {0xffe0e000, 0xa5404000, 0, "ld1w", "{zR.s}, G/z, [B, xP, lsl #2]"},
    {0xffe0e000, 0xa5e04000, 0, "ld1d", "{zR.d}, G/z, [B, xP, lsl #3]"},
    {0xfff0e000, 0xa400a000, 0, "ld1b", "{zR.b}, G/z, [BV]"},
    {0xfff0e000, 0xa540a000, 0, "ld1w", "{zR.s}, G/z, [BV]"},
    {0xfff0e000, 0xa5e0a000, 0, "ld1d", "{zR.d}, G/z, [BV]"},
    {0xffe0e000, 0x85604000, 0, "ld1w", "{zR.s}, G/z, [B, zP.s, sxtw #2]"},
    {0xffe0e000, 0xc5c0c000, 0, "ld1d", "{zR.d}, G/z, [B, zP.d]"},
    {0xffe0e000, 0xc5e0c000, 0, "ld1d", "{zR.d}, G/z, [B, zP.d, lsl #3]"},
    {0xffc0e000, 0x8540c000, 0, "ld1rw", "{zR.s}, G/z, [BO]"},
    {0xffc0e000, 0x85c0e000, 0, "ld1rd", "{zR.d}, G/z, [BO]"},
    {0xffe0e000, 0xe4004000, 0, "st1b", "{zR.b}, G, [B, xP]"},
    {0xffe0e000, 0xe5404000, 0, "st1w", "{zR.s}, G, [B, xP, lsl #2]"},
    {0xffe0e000, 0xe5e04000, 0, "st1d", "{zR.d}, G, [B, xP, lsl #3]"},
    {0xfff0e000, 0xe400e000, 0, "st1b", "{zR.b}, G, [BV]"},
    {0xfff0e000, 0xe540e000, 0, "st1w", "{zR.s}, G, [BV]"},
    {0xfff0e000, 0xe5e0e000, 0, "st1d", "{zR.d}, G, [BV]"},
    {0xffe0e000, 0xe560c000, 0, "st1w", "{zR.s}, G, [B, zP.s, sxtw #2]"},
    {0xffe0e000, 0xe580a000, 0, "st1d", "{zR.d}, G, [B, zP.d]"},
    {0xffe0e000, 0xe5a0a000, 0, "st1d", "{zR.d}, G, [B, zP.d, lsl #3]"},
};

static void append_register(struct buffer *out, unsigned number)
{
    bool is_general = out->size && strchr("xw", out->bytes[out->size - 1]);
    buffer_format(out, is_general && number == 31 ? "zr" : "%u", number);
}

static void append_offset(struct buffer *out, int64_t offset, const char *unit)
{
    if (offset)
        buffer_format(out, ", #%jd%s", (intmax_t)offset, unit);
}

static void append_field(struct buffer *out, char letter, uint32_t word)
{
    static const char *const constants[][2] = {{"0.5", "1.0"}, {"0.5", "2.0"}, {"0.0", "1.0"}};
    unsigned size = a64_field(word, 22, 2), third = a64_field(word, 16, 5), is_second = a64_field(word, 5, 1);
    unsigned numbers[] = {a64_destination(word), a64_source(word), third};
    const char *vectors = "DNM", *bare = "RQP", *found;
    char type = "bhsd"[size];
    if ((found = strchr(vectors, letter)))
        buffer_format(out, "z%u.%c", numbers[found - vectors], type);
    else if ((found = strchr(bare, letter)))
        append_register(out, numbers[found - bare]);
    else if (letter == 'T')
        buffer_format(out, "%c", type);
    else if (letter == 'S') // a scalar
        buffer_format(out, "%c%u", type, numbers[0]);
    else if (letter == 'G') // the governing predicate
        buffer_format(out, "p%u", a64_field(word, 10, 3));
    else if (letter == 'L') // one lane
        buffer_format(out, "z%u.%c[%u]", third % (2U << size), type, third >> (size + 1));
    else if (letter == 'C') // one of two constants: of a sum, a product or an extreme
        buffer_text(out, constants[third & 4 ? 2 : third % 4 == 2][is_second]);
    else if (letter == 'B') // the base of an address
        buffer_format(out, numbers[1] == 31 ? "sp" : "x%u", numbers[1]);
    else if (letter == 'V') // an offset in vectors
        append_offset(out, a64_signed(third & 15, 4), ", mul vl");
    else if (letter == 'O') // an offset in bytes
        append_offset(out, a64_field(word, 16, 6) << a64_field(word, 23, 1) << 2, "");
    else
        buffer_append(out, &letter, 1);
}

// False if the form has no name for this word.
static bool spell_as(const struct form *form, uint32_t word, struct instruction *instruction)
{
    const char *name = form->names;
    uint32_t index = form->selector ? (word & form->selector) >> __builtin_ctz(form->selector) : 0;
    for (; index > 0 && *name; index--)
        name += strcspn(name, " ") + (strchr(name, ' ') != NULL);
    if (!*name || *name == '-')
        return false;
    AUTO(buffer_free) struct buffer operands = {0};
    for (const char *letter = form->operands; *letter; letter++)
        append_field(&operands, *letter, word);
    (void)snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "%.*s", (int)strcspn(name, " "),
                   name);
    (void)snprintf(instruction->operands, sizeof instruction->operands, "%s", operands.bytes);
    return true;
}

bool sve_spell(uint32_t word, struct instruction *instruction)
{
    if (a64_field(word, 25, 4) != 2)
        return false;
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++)
        if ((word & form->mask) == form->value && spell_as(form, word, instruction))
            return true;
    (void)snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "sve");
    (void)snprintf(instruction->operands, sizeof instruction->operands, "%#010x%s", word,
                   word >> 31 ? ", [memory]" : "");
    return true;
}
