#include "analysis/decode/instruction.h"
#include "core/crew.h"
#include "unit.h"

#include <elf.h>
#include <string.h>

#define CODE(bytes) bytes, sizeof(bytes) - 1

static const struct known {
    const char *bytes;
    size_t size;
    const char *mnemonic;
    enum arithmetic arithmetic;
    uint32_t element_bits, register_bits;
    bool divides, uses_memory;
} known[] = {
    {CODE("\xf2\x0f\x58\xc1"), "addsd", ARITHMETIC_SCALAR, 64, 128},
    {CODE("\x0f\x5e\x07"), "divps", ARITHMETIC_VECTOR, 32, 128, true, true},
    {CODE("\xc4\xe2\xf5\xb8\xc2"), "vfmadd231pd", ARITHMETIC_VECTOR, 64, 256},
    {CODE("\x62\xf2\xf5\x48\xb8\x47\x01"), "vfmadd231pd", ARITHMETIC_VECTOR, 64, 512, false, true},
    {CODE("\x62\xe2\xf5\x20\xb8\xc2"), "vfmadd231pd", ARITHMETIC_VECTOR, 64, 256},
    {CODE("\x62\xf1\xf5\x18\x58\xc2"), "vaddpd", ARITHMETIC_VECTOR, 64, 512}, // with a rounding mode
    {CODE("\x62\xe1\xff\x00\x51\xc0"), "vsqrtsd", ARITHMETIC_SCALAR, 64, 128, true},
    {CODE("\x62\xf5\x74\x48\x59\xc2"), "vmulph", ARITHMETIC_VECTOR, 16, 512},
    {CODE("\xde\xc9"), "fmulp", ARITHMETIC_SCALAR, 80},
    {CODE("\x48\xf7\xf9"), "idiv", .divides = true},
    {CODE("\xf2\x0f\x10\x07"), "movsd", .register_bits = 128, .uses_memory = true},
    {CODE("\x48\x8d\x47\x08"), "lea"},
    {CODE("\x48\x01\xf8"), "add"},
    {CODE("\xc5\xf8\x77"), "vzeroupper"},
};

TEST(instructions_are_told_apart_and_keep_their_places)
{
    uint8_t code[256];
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(known); size += known[i++].size)
        memcpy(code + size, known[i].bytes, known[i].size);
    AUTO(vec_free) instruction_list all = {0};
    assert_null(instructions_decode(EM_X86_64, 0x1000, code, size, &all));
    assert_int_equal(all.count, COUNT_OF(known));
    for (size_t i = 0; i < all.count; i++) {
        assert_string_equal(all.items[i].mnemonic, known[i].mnemonic);
        assert_int_equal(all.items[i].size, known[i].size);
        assert_int_equal(all.items[i].arithmetic, known[i].arithmetic);
        assert_int_equal(all.items[i].element_bits, known[i].element_bits);
        assert_int_equal(all.items[i].register_bits, known[i].register_bits);
        assert_int_equal(all.items[i].divides, known[i].divides);
        assert_int_equal(all.items[i].uses_memory, known[i].uses_memory);
    }
}

TEST(any_bytes_are_covered_exactly_once)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        uint8_t code[64];
        size_t size = random_next(&seed) % sizeof code;
        for (size_t i = 0; i < size; i++)
            code[i] = random_next(&seed) % 4 ? (uint8_t)random_next(&seed) : (uint8_t) "\x62\xc4\xc5"[i % 3];
        AUTO(vec_free) instruction_list all = {0};
        assert_null(instructions_decode(round % 2 ? EM_X86_64 : EM_AARCH64, 0, code, size, &all));
        uint64_t end = 0;
        VEC_EACH (instruction, &all) {
            assert_int_equal(instruction->address, end);
            end += instruction->size;
        }
        assert_int_equal(end, size);
    }
}

TEST(another_machines_code_is_refused)
{
    instruction_list all = {0};
    AUTO(error_free) struct error *err = instructions_decode(EM_RISCV, 0, "\0\0\0", 4, &all);
    assert_non_null(strstr(err->message, "only x86-64"));
}

static void *count_wrong_names(void *untyped_wrong)
{
    _Atomic int *wrong = untyped_wrong;
    for (size_t i = 0; i < 50000; i++) {
        const struct known *one = &known[i % COUNT_OF(known)];
        AUTO(vec_free) instruction_list all = {0};
        AUTO(error_free) struct error *err = instructions_decode(EM_X86_64, 0, one->bytes, one->size, &all);
        *wrong += err || strcmp(all.items[0].mnemonic, one->mnemonic) != 0;
    }
    return NULL;
}

TEST(several_threads_may_decode_at_once)
{
    _Atomic int wrong = 0;
    crew_run(2, count_wrong_names, (void *)&wrong);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_are_told_apart_and_keep_their_places),
        cmocka_unit_test(any_bytes_are_covered_exactly_once),
        cmocka_unit_test(another_machines_code_is_refused),
        cmocka_unit_test(several_threads_may_decode_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
