#include "record/symbols/source/function_end.h"
#include "base/compiler.h"
#include "unit.h"

#include <string.h>

TEST(ends_are_found_in_each_language)
{
    static const struct {
        enum language language;
        uint32_t lines;
        const char *text;
    } cases[] = {
        {LANGUAGE_C, 5, "int f(void)\n{\n  puts(\"}\\\"\"); // }\n  return '}'; /* } */\n}\nint g() {}\n"},
        {LANGUAGE_C, 0, "int f(void)\n{\n"},
        {LANGUAGE_C, 3, "#pragma omp for\nfor (;;)\n  x++;\ny++;\n"},
        {LANGUAGE_CXX, 4, "A::A(B b = {}) : x{1'000},\n  y{2}\n{\n}\nint g() {}\n"},
        {LANGUAGE_CXX, 3, "sort(a, b, [](int x) {\n  return x;\n});\nmore();\n"},
        {LANGUAGE_FORTRAN, 4, "subroutine f\n do\n end do\nEND SUBROUTINE f\nsubroutine g\n"},
        {LANGUAGE_FORTRAN, 3, "      FUNCTION F()\r\n      ENDING = 1\r\n   99 END\r\n      END\r\n"},
        {LANGUAGE_FORTRAN, 6, "subroutine f\ninterface\nfunction g\nend\nend interface\nend\nend\n"},
        {LANGUAGE_FORTRAN, 3, "program p\n  interface = 1\ncontains\nfunction g\nend\nend\n"},
        {LANGUAGE_JULIA, 5, "function f(x)\n  if x\n  end\n\nend\nsecret = 1;\n"},
        {LANGUAGE_JULIA, 1, "f(x) = 2x\nsecret = 1;\n"},
        {LANGUAGE_PYTHON, 8, "@jit\ndef f(\n):\n  x = '''\nkey\n'''\n\n  return x\n\n# next\nsecret = 1\n"},
        {LANGUAGE_PYTHON, 2, "  def f(self):\r\n    pass\r\n\r\n  def g(self):\r\n"},
        {LANGUAGE_PYTHON, 0, "import os\nsecret = 1\n"},
        {LANGUAGE_R, 3, "f <- function(x) { # }\n  x\n}\nsecret <- 1\n"},
        {LANGUAGE_R, 1, "f <- function(x) x + 1\nsecret <- 1\ng <- function() {\n}\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t lines = function_line_count(cases[i].text, cases[i].language);
        if (lines != cases[i].lines)
            fail_msg("%u lines in: %s", lines, cases[i].text);
    }
}

TEST(no_function_outruns_its_text)
{
    static const char *const pieces[] = {"\n", "\n", " ", "{", "}",    "(",   ")",         "\"", "'''",
                                         "\\", "/*", "#", "@", "def ", "end", "interface", ";"};
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        char text[128] = "", *end = text;
        uint32_t lines = 1;
        for (int i = 0; i < 12; i++) {
            end = stpcpy(end, pieces[random_next(&seed) % COUNT_OF(pieces)]);
            lines += end[-1] == '\n';
        }
        assert_true(function_line_count(text, random_next(&seed) % LANGUAGE_OTHER) <= lines);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_are_found_in_each_language),
        cmocka_unit_test(no_function_outruns_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
