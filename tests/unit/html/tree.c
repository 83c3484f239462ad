// Pruning a call tree that is too large for the page.
#include "output/html/tree.h"
#include "unit.h"

#include <string.h>

// So many paths, of two frames each, that none of them can be kept. All end on line 7.
TEST(a_hot_line_outlives_its_paths)
{
    enum { PATHS = 200000, HOT_LINE = 7, SAMPLE_US = 4000 };
    AUTO(profile_free) struct profile *profile = profile_new();
    struct tree tree = {profile, (bool[]){false}};
    uint32_t hot = profile_define(profile, ROW_FRAME, &(struct frame){.line = HOT_LINE});
    for (uint32_t i = 0; i < PATHS; i++) {
        uint32_t caller = profile_define(profile, ROW_FRAME, &(struct frame){.line = 10 + i});
        struct stack stack = {profile_define(profile, ROW_STACK, &(struct stack){0, caller}), hot};
        VEC_PUSH(&tree.loads, ((struct load){0, profile_define(profile, ROW_STACK, &stack), 0, SAMPLE_US}));
    }
    AUTO(capture_close) struct capture data;
    capture_open(&data);
    AUTO(texts_close) struct texts texts;
    texts_open(&texts);
    tree_prune(&tree);
    put_tree(&data.page, &texts, &tree);

    // The root, [folded] below it, and the hot line below that, with all the time. A parent is written as how
    // far back it is.
    const char *text = capture_text(&data);
    assert_non_null(strstr(text, "\"folded_stacks\":200000,"));
    assert_non_null(strstr(text, "\"parents\":[0,1,1],"));
    assert_non_null(strstr(text, "\"nodes\":[2],\"times_us\":[800000000]"));
    assert_int_equal(((const struct stack *)table_row(&tree.pruned.nodes, 2))->frame, hot);
    tree_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_hot_line_outlives_its_paths)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
