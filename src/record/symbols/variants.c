#include "record/symbols/variants.h"

#include "base/a64.h"

#include <string.h>

enum { LONGEST_RESOLVER_BYTES = 2048 };

struct resolver {
    uint64_t address;
    struct cursor code;
    uint64_t label; // the index of its symbol in the low half, and how obscure its name is in the high one
};

static void add_start(struct variants *variants, const struct resolver *resolver, uint64_t start)
{
    ranges_add(&variants->starts, start, start + 1, resolver->label);
}

// `lea REGISTER, [rip + DISTANCE]`, tried at each byte: a chance match would have to hit a function's start.
static void read_x86_64(struct variants *variants, struct resolver *resolver)
{
    for (struct cursor in = resolver->code; cursor_remaining(&in); cursor_take(&in, 1)) {
        struct cursor instruction = in;
        bool is_lea = (cursor_uint(&instruction, 3) & 0xc7fffb) == 0x058d48;
        uint64_t distance = (uint64_t)cursor_int(&instruction, 4);
        if (is_lea && !instruction.failed)
            add_start(variants, resolver, resolver->address + cursor_offset(&instruction) + distance);
    }
}

// `adrp PAGE, DISTANCE` and a later `add REGISTER, PAGE, OFFSET`.
static void read_aarch64(struct variants *variants, struct resolver *resolver)
{
    uint64_t pages[32] = {0};
    bool has_page[32] = {0};
    for (struct cursor in = resolver->code; cursor_remaining(&in) >= A64_BYTES;) {
        uint64_t address = resolver->address + cursor_offset(&in), offset;
        uint32_t word = (uint32_t)cursor_uint(&in, A64_BYTES);
        if (a64_is_adrp(word)) {
            pages[a64_destination(word)] = a64_page(word, address);
            has_page[a64_destination(word)] = true;
        } else if (a64_is_addition(word, &offset) && has_page[a64_source(word)]) {
            add_start(variants, resolver, pages[a64_source(word)] + offset);
        }
    }
}

// Lowest for the alias that a user would know: memcmp and not bcmp, sin and not sinf64.
static uint64_t obscurity(const Elf64_Sym *symbol, const char *name)
{
    return (uint64_t)(name[0] == '_') << 17 | (uint64_t)(ELF64_ST_BIND(symbol->st_info) == STB_WEAK) << 16 |
           strnlen(name, UINT16_MAX);
}

static void read_resolvers(struct variants *variants, const struct binary *binary,
                           const struct symtab *dynamic)
{
    bool is_arm = elf64_getehdr(binary->elf)->e_machine == EM_AARCH64;
    for (size_t i = 0; i < dynamic->count; i++) {
        const Elf64_Sym *symbol = &dynamic->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_size > LONGEST_RESOLVER_BYTES)
            continue;
        struct cursor in = binary_at(binary, symbol->st_value);
        const void *code = cursor_take(&in, symbol->st_size);
        struct resolver resolver = {symbol->st_value, cursor_over(code, code ? symbol->st_size : 0),
                                    obscurity(symbol, symtab_name(dynamic, i)) << 32 | i};
        (is_arm ? read_aarch64 : read_x86_64)(variants, &resolver);
    }
}

const char *variants_name(struct variants *variants, const struct binary *binary,
                          const struct symtab *dynamic, uint64_t start)
{
    if (!variants->is_read)
        read_resolvers(variants, binary, dynamic);
    variants->is_read = true;
    const struct range *found = ranges_find(&variants->starts, start);
    return found ? symtab_name(dynamic, (uint32_t)found->value) : NULL;
}

void variants_free(struct variants *variants)
{
    ranges_free(&variants->starts);
}
