#include "unit.h"

#include "record/collect/memory/snapshot.h"

static const struct holder exact = {HOLDING_HEAP, 1}, rough = {HOLDING_HEAP, 2};

static double bytes_after_fit(struct holder holder, double total_bytes)
{
    AUTO(snapshot_free) struct snapshot snapshot = {0};
    snapshot_add(&snapshot, exact, 600, 600);
    snapshot_add(&snapshot, rough, 56, 56); // one block of 8 that stands for 7
    snapshot_add_variance(&snapshot, rough, 56 * 48);
    snapshot_fit(&snapshot, total_bytes);
    assert_float_equal(snapshot_bytes(&snapshot, ALL_KINDS), total_bytes, 0.01);
    return ((const struct held *)table_find(&snapshot.lines, &holder))->resident_bytes;
}

TEST(a_rough_draw_gives_way_before_an_exact_line)
{
    assert_float_equal(bytes_after_fit(exact, 616), 600, 0.01);
    assert_float_equal(bytes_after_fit(rough, 616), 16, 0.01);
}

TEST(what_it_cannot_explain_comes_off_all_lines)
{
    assert_float_equal(bytes_after_fit(exact, 500), 500, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rough_draw_gives_way_before_an_exact_line),
        cmocka_unit_test(what_it_cannot_explain_comes_off_all_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
