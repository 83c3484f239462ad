// That the trees are R's own is tested inside R, by tests/programs/r/oracle.R.
#include "unit.h"

#include "record/symbols/r/match.h"

#include <string.h>

static uint32_t count_statements(const char *text, bool is_whole)
{
    AUTO(r_syntax_free) struct r_syntax syntax = {0};
    assert_int_equal(r_syntax_parse(&syntax, text, strlen(text)), is_whole);
    uint32_t count = 0;
    for (size_t node = 1; node < syntax.nodes.count; node++)
        count += !syntax.nodes.items[node].parent;
    return count;
}

TEST(statements_before_an_error_are_kept)
{
    assert_int_equal(count_statements("", true), 0);
    assert_int_equal(count_statements("\xef\xbb\xbf"
                                      "a\r\nb; c(\r\n1)",
                                      true),
                     3);
    static const char *const faults[] = {"f(", "{ a", "'open", "a b", "}", "x |> y", "if (a) b\nelse c; d",
                                         "1 +"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        AUTO(buffer_free) struct buffer text = {0};
        buffer_format(&text, "a <- 1\nb\n%s", faults[i]);
        assert_int_equal(count_statements(text.bytes, false), 2 + (faults[i][0] == 'i'));
    }
}

TEST(deep_nesting_is_refused_and_long_chains_are_not)
{
    AUTO(buffer_free) struct buffer nested = {0};
    AUTO(buffer_free) struct buffer chain = {0};
    for (int i = 0; i < 100000; i++) {
        buffer_text(&nested, "({-");
        buffer_text(&chain, "a + b |> f() + ");
    }
    buffer_text(&chain, "1");
    assert_int_equal(count_statements(nested.bytes, false), 0);
    assert_int_equal(count_statements(chain.bytes, true), 1);
}

// The job may have damaged a site, and a file that it opens may be anything.
TEST(any_text_and_any_site_give_a_line_of_the_text_or_none)
{
    static const char *const pieces[] = {"a",
                                         "f(a)",
                                         "_",
                                         "1",
                                         "0x",
                                         ".",
                                         "\n",
                                         "\n",
                                         ";",
                                         " ",
                                         "(",
                                         ")",
                                         "{",
                                         "}",
                                         "[",
                                         "]",
                                         "[[",
                                         ",",
                                         "=",
                                         "<-",
                                         "->",
                                         "|>",
                                         "$",
                                         "+",
                                         "%",
                                         "\"",
                                         "`",
                                         "\\",
                                         "\\u{",
                                         "r\"-(",
                                         ")-\"",
                                         "#",
                                         "if (a) ",
                                         " else ",
                                         "for (i in a) ",
                                         "function(a) ",
                                         "{a\nf(a)\na}",
                                         "f(a = _)"};
    uint64_t seed = 0;
    uint32_t found = 0;
    for (int round = 0; round < 20000; round++) {
        AUTO(buffer_free) struct buffer text = {0};
        for (uint64_t left = 1 + random_next(&seed) % 10; left > 0; left--)
            buffer_text(&text, pieces[random_next(&seed) % COUNT_OF(pieces)]);
        uint32_t lines = 1;
        for (const char *at = text.bytes; *at; at++)
            lines += *at == '\n';
        AUTO(r_syntax_free) struct r_syntax syntax = {0};
        r_syntax_parse(&syntax, text.bytes, text.size);
        for (uint32_t node = 1; node < syntax.nodes.count; node++) {
            struct r_site site = {.step_count = random_next(&seed) % 2,
                                  .is_compiled = random_next(&seed) % 2};
            site.steps[0] = random_next(&seed) % 4;
            for (int i = 0; i < R_SITE_LABELS; i++)
                site.labels[i] = syntax.nodes.items[random_next(&seed) % syntax.nodes.count].label;
            uint32_t line = r_match_line(&syntax, node, &site);
            assert_in_range(line, 0, lines);
            found += line != 0;
        }
    }
    assert_true(found > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_before_an_error_are_kept),
        cmocka_unit_test(deep_nesting_is_refused_and_long_chains_are_not),
        cmocka_unit_test(any_text_and_any_site_give_a_line_of_the_text_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
