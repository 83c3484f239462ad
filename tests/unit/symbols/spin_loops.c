#include "record/symbols/spin_loops.h"

#include "unit.h"

#include <elf.h>

#define X86(text) ((struct machine_code){EM_X86_64, (const uint8_t *)(text), sizeof(text) - 1})
#define A64(...)                                                                         \
    ((struct machine_code){EM_AARCH64, (const uint8_t *)(const uint32_t[]){__VA_ARGS__}, \
                           sizeof((const uint32_t[]){__VA_ARGS__})})

TEST(on_x86_a_hint_must_be_inside_the_loop)
{
    // push; 1: pause; mov (%rdi),%eax; test %eax,%eax; je 1b; ret
    struct machine_code waits = X86("\x53\xf3\x90\x8b\x07\x85\xc0\x74\xf8\xc3");
    for (size_t at = 0; at < waits.size; at++)
        assert_int_equal(spin_loop_is_around(waits, at), at >= 1 && at <= 7);
    // The same, but eight nops only align the loop.
    struct machine_code aligned = X86("\x90\x90\x90\x90\x90\x90\x90\x90\x8b\x07\x85\xc0\x74\xfa\xc3");
    assert_false(spin_loop_is_around(aligned, 10));
    assert_false(spin_hint_is_in(aligned));
    assert_true(spin_loop_is_around(X86("\x90\x90\x90\x90\x90\x90\x90\x90\x8b\x07\x85\xc0\x74\xf2"), 10));
}

TEST(on_arm_a_loop_waits_if_it_only_reads)
{
    const uint32_t load = 0xb9400001, store = 0xb9000001, add_double = 0x1e612800, yield = 0xd503203f;
    const uint32_t two_back_if_zero = 0x34ffffc1;
    assert_true(spin_loop_is_around(A64(load, yield, two_back_if_zero), 4));
    assert_true(spin_hint_is_in(A64(load, yield)));
    assert_false(spin_loop_is_around(A64(load, store, two_back_if_zero), 4));
    assert_false(spin_loop_is_around(A64(load, add_double, two_back_if_zero), 4));
    assert_false(spin_loop_is_around(A64(load, two_back_if_zero), 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_x86_a_hint_must_be_inside_the_loop),
        cmocka_unit_test(on_arm_a_loop_waits_if_it_only_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
