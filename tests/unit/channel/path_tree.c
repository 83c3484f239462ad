#include "unit.h"

#include "channel/path_tree.h"

#include <stdio.h>
#include <stdlib.h>

static void *take(struct path_tree *tree, size_t bytes)
{
    static _Alignas(8) char memory[4 << 20];
    static size_t used;
    (void)tree;
    used += (bytes + 7) & ~(size_t)7;
    assert_true(used < sizeof memory);
    return memory + used - ((bytes + 7) & ~(size_t)7);
}

static struct path_place add(struct path_tree *tree, const char *path)
{
    return path_tree_find(tree, (struct path_place){0}, path, PATH_MAY_ADD);
}

static void assert_named(struct path_place place, const char *expected)
{
    char text[PATH_TEXT_BYTES];
    path_node_text(place.node, text);
    assert_string_equal(text, expected);
}

TEST(spellings_of_a_path_agree)
{
    struct path_tree tree = {take};
    struct path_place plain = add(&tree, "/a/b/c"), folder = add(&tree, "/a/x/");
    const struct path_place others[] = {add(&tree, "//a/./b//c"), add(&tree, "/../a/x/../b/c"),
                                        path_tree_find(&tree, folder, "../b/c", 0)};
    for (size_t i = 0; i < 3; i++)
        assert_true(others[i].node == plain.node && others[i].hash == plain.hash);
    assert_named(add(&tree, "/"), "/");
    assert_null(path_tree_find(&tree, folder, "new", 0).node);
}

TEST(packages_are_one_name)
{
    struct path_tree tree = {take};
    assert_named(add(&tree, "/env/lib/python3.12/site-packages/a/b.py"), "/env/lib/python*/**");
    assert_named(add(&tree, "/env/lib/python*/**"), "/env/lib/python*/**");
    assert_named(add(&tree, "/usr/lib/R/library/base/R/base"), "/usr/lib/R/**");
    assert_named(add(&tree, "/work/python3/data"), "/work/python3/data");
}

TEST(data_below_usr_is_the_users)
{
    struct path_tree tree = {take};
    assert_true(add(&tree, "/usr/share/misc/magic").node->flags & PATH_SYSTEM);
    assert_false(add(&tree, "/usr/workspace/lab/lib/data").node->flags & PATH_SYSTEM);
}

static struct path_place add_five(struct path_tree *tree, const char *folder, const char *extension)
{
    struct path_place place = {0};
    for (int letter = 'a'; letter <= 'e'; letter++) {
        char path[64];
        assert_true(snprintf(path, sizeof path, "%s/%c%s", folder, letter, extension) > 0);
        place = add(tree, path);
    }
    return place;
}

TEST(the_systems_files_share_a_pattern_sooner)
{
    struct path_tree tree = {take};
    assert_named(add_five(&tree, "/usr/include", ".h"), "/usr/include/*.h");
    assert_named(add_five(&tree, "/work", ".h"), "/work/e.h");
    assert_named(add_five(&tree, "/dev", ""), "/dev/e");
}

TEST(any_number_of_paths_take_few_nodes_and_are_found_again)
{
    struct path_tree tree = {take};
    uint64_t seed = 0;
    for (int i = 0; i < 50000; i++) {
        char path[3000] = "/";
        size_t size = random_next(&seed) % (i % 100 ? 30 : sizeof path - 2);
        for (size_t at = 1; at <= size; at++)
            path[at] = "abcdefgh01..//#*"[random_next(&seed) % 16];
        struct path_place place = add(&tree, path), again = path_tree_find(&tree, place, path, 0);
        assert_true(place.node->text_bytes < PATH_TEXT_BYTES);
        assert_true(again.node == place.node && again.hash == place.hash);
    }
    assert_in_range(tree.count, 3000, 7000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_a_path_agree), cmocka_unit_test(packages_are_one_name),
        cmocka_unit_test(data_below_usr_is_the_users),
        cmocka_unit_test(the_systems_files_share_a_pattern_sooner),
        cmocka_unit_test(any_number_of_paths_take_few_nodes_and_are_found_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
