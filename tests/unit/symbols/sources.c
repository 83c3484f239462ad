#include "record/symbols/source/sources.h"
#include "scratch.h"

#include <string.h>

static struct profile *profile;
static struct sources *sources;

static int start(__attribute__((unused)) void **state)
{
    static char own[64];
    stpcpy(stpcpy(own, scratch_folder), "/own");
    shell("rm -rf own; mkdir own; printf 'int key;\\nint f()\\n{\\n  g();\\n}\\nint h;' >a.c; cp a.c own");
    profile = profile_new();
    sources = sources_new(profile, own, strlen(own) + 1);
    return 0;
}

static int finish(__attribute__((unused)) void **state)
{
    sources_free(&sources);
    profile_free(&profile);
    return 0;
}

static uint32_t file_named(const char *name, uint64_t binary_modified_ns)
{
    AUTO(text_free) char *path = text_format("%s/%s", scratch_folder, name);
    return sources_file(sources, path, binary_modified_ns);
}

// "" if nothing is kept.
static const char *kept(const char *name, uint32_t function_line, uint32_t line, struct source *row)
{
    struct function function = {.file = file_named(name, 0), .line = function_line, .language = LANGUAGE_C};
    struct frame frame = {profile_define(profile, ROW_FUNCTION, &function), function.file, line};
    bool has_text = sources_excerpt(sources, profile_define(profile, ROW_FRAME, &frame), row);
    return has_text ? profile_string(profile, row->text) : "";
}

TEST(own_functions_are_kept_whole_and_others_by_the_line)
{
    struct source row;
    assert_string_equal(kept("own/a.c", 2, 4, &row), "int f()\n{\n  g();\n}\n");
    assert_int_equal(row.first_line, 2);
    assert_string_equal(kept("a.c", 2, 4, &row), "  g();\n");
    assert_int_equal(row.first_line, 4);
    assert_string_equal(kept("own/a.c", 0, 4, &row), "  g();\n");
    assert_string_equal(kept("own/a.c", 2, 6, &row), "int h;\n");
    assert_string_equal(kept("own/a.c", 2, 7, &row), "");
}

TEST(line_endings_make_no_difference)
{
    shell("sed 's/$/\\r/' a.c >own/dos.c");
    struct source row;
    assert_string_equal(kept("own/dos.c", 2, 4, &row), "int f()\n{\n  g();\n}\n");
}

TEST(long_functions_and_lines_are_bounded)
{
    shell("(echo 'f() {'; seq 2 999; echo '}') >own/long.c; printf '%9000d' 1 >own/wide.c");
    struct source row, neighbour;
    assert_non_null(strstr(kept("own/long.c", 1, 500, &row), "\n500\n"));
    assert_in_range(profile_string_size(profile, row.text), 200 * 4, 210 * 4);
    kept("own/long.c", 1, 510, &neighbour);
    assert_memory_equal(&row, &neighbour, sizeof row);
    assert_in_range(strlen(kept("own/wide.c", 1, 1, &row)), 400, 410);
}

TEST(odd_files_give_no_text)
{
    shell("cd own; mkfifo fifo; mkdir folder; ln -s /dev/zero device; printf 'a\\0b' >binary; touch empty;"
          "echo text >huge; truncate -s 1G huge");
    static const char *const names[] = {"own/fifo",  "own/folder", "own/device", "own/binary",
                                        "own/empty", "own/huge",   "own/none"};
    struct source row;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(kept(names[i], 1, 1, &row), "");
}

TEST(missing_and_newer_files_are_flagged)
{
    assert_int_equal(profile_file(profile, file_named("none.c", 1))->flags, FILE_MISSING);
    assert_int_equal(profile_file(profile, sources_file(sources, "a.c", 1))->flags, FILE_MISSING);
    assert_int_equal(profile_file(profile, file_named("a.c", 1))->flags, FILE_NEWER);
    assert_int_equal(profile_file(profile, file_named("a.c", UINT64_MAX))->flags, 0);
    assert_int_equal(profile_file(profile, file_named("a.c", 0))->flags, 0);
}

TEST(an_edit_ends_the_excerpts)
{
    struct source row;
    assert_string_equal(kept("own/a.c", 0, 4, &row), "  g();\n");
    shell("seq 9 >own/a.c");
    assert_string_equal(kept("own/a.c", 0, 3, &row), "");

    shell("seq 100000 >long.c");
    assert_string_equal(kept("long.c", 0, 4, &row), "4\n");
    shell("seq 2 100002 >long.c");
    assert_string_equal(kept("long.c", 0, 90000, &row), "");
}

TEST(a_library_is_read_in_parts_and_every_line_is_whole)
{
    shell("seq -f '%0150g' 3000 >wide.c");
    struct source row;
    for (uint32_t line = 1; line <= 3000; line++) {
        AUTO(text_free) char *expected = text_format("%0150u\n", line);
        assert_string_equal(kept("wide.c", 0, line, &row), expected);
    }
    assert_string_equal(kept("wide.c", 0, 3001, &row), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(own_functions_are_kept_whole_and_others_by_the_line, start, finish),
        cmocka_unit_test_setup_teardown(line_endings_make_no_difference, start, finish),
        cmocka_unit_test_setup_teardown(long_functions_and_lines_are_bounded, start, finish),
        cmocka_unit_test_setup_teardown(odd_files_give_no_text, start, finish),
        cmocka_unit_test_setup_teardown(missing_and_newer_files_are_flagged, start, finish),
        cmocka_unit_test_setup_teardown(an_edit_ends_the_excerpts, start, finish),
        cmocka_unit_test_setup_teardown(a_library_is_read_in_parts_and_every_line_is_whole, start, finish),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_remove);
}
