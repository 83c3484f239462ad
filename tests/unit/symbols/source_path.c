#include "record/symbols/source/source_path.h"
#include "scratch.h"

TEST(parts_are_joined_and_normalised)
{
    static const char *const cases[][4] = {
        {"/none/build", "../src", "./a.c", "/none/src/a.c"},
        {"/none/build", "/none/include/", "a.h", "/none/include/a.h"},
        {"/none/build", "src", "/none//a.c", "/none/a.c"},
        {"/none", "../../..", "a.c", "/a.c"},
        {"./malloc", "../sysdeps", "a.c", "sysdeps/a.c"},
        {".", "../..", "a.c", "../../a.c"},
        {"", "", "a.c", "a.c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(text_free) char *path = source_path_join(cases[i][0], cases[i][1], cases[i][2]);
        assert_string_equal(path, cases[i][3]);
    }
}

TEST(a_step_out_of_a_link_is_followed)
{
    shell("mkdir -p far/build; ln -s far/build build; touch a.c far/a.c");
    AUTO(text_free) char *path = source_path_join(scratch_folder, "build/..", "a.c");
    AUTO(text_free) char *expected = realpath("far/a.c", NULL);
    assert_string_equal(path, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_are_joined_and_normalised),
        cmocka_unit_test(a_step_out_of_a_link_is_followed),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_remove);
}
