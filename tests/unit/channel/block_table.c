#include "unit.h"

// NOLINTNEXTLINE(bugprone-suspicious-include): the agent is no library that a test can link
#include "job/agent/memory/table.c"

static void add_bytes(void *bytes, __attribute__((unused)) uint64_t address, const struct block *block)
{
    ((double *)bytes)[block->stack] += (double)block->size * block->multiple;
}

TEST(a_table_that_overflows_keeps_each_lines_bytes_and_every_large_block)
{
    enum { BLOCKS = 10 * BLOCK_SLOTS, LARGE_EVERY = 1000, LARGE_BYTES = 1 << 30 };
    uint64_t seed = 0;
    double truth[3] = {0}, found[3] = {0};
    for (uint64_t i = 1; i <= BLOCKS; i++) {
        uint64_t line = i % LARGE_EVERY ? random_next(&seed) % 2 : 2;
        struct block block = {line == 2 ? LARGE_BYTES : 100 + 200 * line, line, 1};
        blocks_add(16 * i, block, (float)(random_next(&seed) % 65536) / 65536);
        truth[line] += (double)block.size;
    }
    blocks_visit(add_bytes, found);
    for (int line = 0; line < 3; line++)
        assert_in_range((uint64_t)(100 * found[line] / truth[line]), 96, 103);

    struct block block;
    for (uint64_t i = 1; i <= BLOCKS; i++) {
        bool may_hold = blocks_may_hold((void *)(16 * i)), was_held = blocks_take(16 * i, &block);
        assert_true(may_hold || !was_held);
        assert_true(was_held || i % LARGE_EVERY);
    }
    assert_int_equal(block_totals.count, 0);
    for (size_t i = 0; i < BLOCK_HASHES; i++)
        assert_int_equal(block_table.filter[i], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_that_overflows_keeps_each_lines_bytes_and_every_large_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
