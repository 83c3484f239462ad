#include "record/symbols/symtab.h"
#include "base/compiler.h"
#include "unit.h"

enum { COUNT = 400, LOWEST = 0x400000, SPACE = 6000 };

// A few are large and hold others, and some are labels, of which a few lie far from the rest.
static Elf64_Sym random_symbol(uint64_t *seed, uint32_t index, uint32_t name_bytes)
{
    uint64_t size = random_next(seed) % (index % 50 ? 24 : 900);
    uint64_t start = LOWEST + random_next(seed) % SPACE / 4 * 4;
    return (Elf64_Sym){
        .st_name = 1 + (uint32_t)(random_next(seed) % (name_bytes - 2)),
        .st_info = ELF64_ST_INFO(index % 2 ? STB_GLOBAL : STB_LOCAL, index % 7 ? STT_FUNC : STT_OBJECT),
        .st_shndx = 1,
        .st_value = size || index % 3 ? start
                    : index % 2       ? start << 20
                                      : start >> 10,
        .st_size = size};
}

// A table's first look-up is a plain scan.
TEST(the_index_finds_what_a_scan_does)
{
    static const char names[] = "\0__some_name";
    uint64_t seed = 1;
    Elf64_Sym symbols[COUNT];
    for (uint32_t count = 0; count <= COUNT; count += 1 + count / 2) {
        for (uint32_t i = 0; i < count; i++)
            symbols[i] = random_symbol(&seed, i, sizeof names);
        const struct symtab fresh = {symbols, count, cursor_over(names, sizeof names)};
        AUTO(symtab_free) struct symtab indexed = fresh;
        for (uint32_t i = 0; i < count + 1000; i++) {
            uint64_t address =
                i < count ? symbols[i].st_value : LOWEST - 50 + random_next(&seed) % (SPACE + 1000);
            struct symtab scanned = fresh;
            struct symbol expected = {0}, found = {0};
            assert_int_equal(symtab_find(&indexed, address, &found),
                             symtab_find(&scanned, address, &expected));
            assert_memory_equal(&found, &expected, sizeof found);
        }
        assert_non_null(indexed.index);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_index_finds_what_a_scan_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
