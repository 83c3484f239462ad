#include "record/symbols/ranges.h"
#include "base/compiler.h"
#include "unit.h"

enum { COUNT = 300, SPACE = 4000 };

TEST(scans_and_searches_find_the_innermost_range)
{
    uint64_t seed = 1;
    struct range all[COUNT];
    AUTO(ranges_free) struct ranges ranges = {0};
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t start = random_next(&seed) % SPACE / 8 * 8;
        all[i] = (struct range){start, start + random_next(&seed) % (i % 50 ? 12 : 400), i};
        ranges_add(&ranges, all[i].start, all[i].end, i);
    }
    for (int i = 0; i < 20 * SCANS_BEFORE_SORTING; i++) {
        uint64_t address = random_next(&seed) % SPACE;
        const struct range *expected = NULL, *found = ranges_find(&ranges, address);
        for (const struct range *range = all; range < all + COUNT; range++)
            if (range->start <= address && address < range->end &&
                (!expected || range->start > expected->start))
                expected = range;
        assert_int_equal(found ? found->value : COUNT, expected ? expected->value : COUNT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(scans_and_searches_find_the_innermost_range)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
