#include "unit.h"

#include "record/collect/memory/touches.h"
#include "record/collect/naming/binaries.h"

static uint64_t bytes_at(const struct snapshot *snapshot, uint32_t stack)
{
    const struct held *line = table_find(&snapshot->lines, &(struct holder){HOLDING_FIRST_TOUCH, stack});
    return line ? (uint64_t)line->resident_bytes : 0;
}

TEST(noise_in_the_figure_takes_nothing_from_the_line_that_touched_first)
{
    enum { HELD = 1000000, NOISE = 20000 };
    AUTO(touches_free) struct touches touches = {0};
    AUTO(snapshot_free) struct snapshot snapshot = {0};
    touches_add(&touches, (struct touch){.stack = 1, .amount = 5});
    touches_settle(&touches, HELD, &snapshot);
    uint64_t seed = 0;
    for (int poll = 0; poll < 2000; poll++) {
        double bytes = HELD - NOISE + (double)(random_next(&seed) % (2ULL * NOISE));
        touches_add(&touches, (struct touch){.stack = 2 + random_next(&seed) % 50, .amount = 1});
        snapshot_free(&snapshot);
        touches_settle(&touches, bytes, &snapshot);
        assert_float_equal(snapshot_bytes(&snapshot, ALL_KINDS), bytes, 1);
    }
    assert_in_range(bytes_at(&snapshot, 1), HELD - NOISE, HELD);
}

TEST(a_huge_page_outweighs_many_faults_that_raised_no_peak)
{
    AUTO(touches_free) struct touches touches = {0};
    AUTO(snapshot_free) struct snapshot snapshot = {0};
    touches_add(&touches, (struct touch){.stack = 1, .amount = 1, .gained_bytes = 2 << 20});
    touches_add(&touches, (struct touch){.stack = 2, .amount = 500});
    touches_settle(&touches, 2 << 20, &snapshot);
    assert_int_equal(bytes_at(&snapshot, 1), 2 << 20);
    assert_int_equal(bytes_at(&snapshot, 2), 0);
}

TEST(filling_a_known_block_takes_nothing_from_the_private_allocators_line)
{
    AUTO(profile_free) struct profile *profile = profile_new();
    uint32_t root = profile_define(profile, ROW_STACK, &(struct stack){0, 1}),
             array = profile_define(profile, ROW_STACK, &(struct stack){root, 2}),
             private = profile_define(profile, ROW_STACK, &(struct stack){root, 3}),
             allocating = profile_define(profile, ROW_STACK, &(struct stack){array, 4}),
             filling = profile_define(profile, ROW_STACK, &(struct stack){array, 5});
    AUTO(touches_free) struct touches touches = {0};
    AUTO(snapshot_free) struct snapshot snapshot = {0};
    touches_add(&touches, (struct touch){.stack = filling, .amount = 100, .gained_bytes = 1000});
    touches_add(&touches, (struct touch){.stack = private, .amount = 100, .gained_bytes = 1000});
    touches_discount(&touches, &(struct binaries){.profile = profile}, allocating, 1000);
    touches_settle(&touches, 1000, &snapshot);
    assert_in_range(bytes_at(&snapshot, private), 980, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_in_the_figure_takes_nothing_from_the_line_that_touched_first),
        cmocka_unit_test(a_huge_page_outweighs_many_faults_that_raised_no_peak),
        cmocka_unit_test(filling_a_known_block_takes_nothing_from_the_private_allocators_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
