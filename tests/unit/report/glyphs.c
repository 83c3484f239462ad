#include "output/report/glyphs.h"
#include "unit.h"

static void assert_shown(const char *text, size_t width, enum cut cut, const char *expected)
{
    AUTO(buffer_free) struct buffer shown = {0};
    glyphs_append(&shown, text);
    glyphs_fit(&shown, width, cut);
    assert_string_equal(shown.bytes, expected);
}

TEST(what_could_command_a_terminal_is_replaced)
{
    assert_shown("a\033[2J\tb\x7f", 80, CUT_END, "a\ufffd[2J b\ufffd");
    assert_shown("\xc2\x9b|\xe2\x80\xae|\xe2\x80\xac", 80, CUT_END, "\ufffd|\ufffd|\ufffd");
    assert_shown("\xff|\xc0\xaf|\xed\xa0\x80|\xe2\x80", 80, CUT_END,
                 "\ufffd|\ufffd\ufffd|\ufffd\ufffd\ufffd|\ufffd\ufffd");
    assert_shown("größe 計算", 80, CUT_END, "größe 計算");
}

TEST(wide_characters_take_two_columns)
{
    assert_int_equal(glyphs_width("計算e\u0301"), 5);
    assert_shown("計算機科学", 6, CUT_END, "計算…");
    assert_shown("計算機科学", 6, CUT_START, "…科学");
}

TEST(names_lose_their_inner_template_arguments_first)
{
    const char *name = "std::vector<std::pair<int, double>, std::allocator<int> >::operator<<";
    assert_shown(name, 60, CUT_NAME, "std::vector<std::pair<…>, std::allocator<…> >::operator<<");
    assert_shown(name, 30, CUT_NAME, "std::vector<…>::operator<<");
    assert_shown(name, 16, CUT_NAME, "…operator<<");
    assert_shown("LAMMPS_NS::PairLJCut::compute", 20, CUT_NAME, "…PairLJCut::compute");
    assert_shown("a_very_long_function_name", 16, CUT_NAME, "a_very_l…on_name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_could_command_a_terminal_is_replaced),
        cmocka_unit_test(wide_characters_take_two_columns),
        cmocka_unit_test(names_lose_their_inner_template_arguments_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
