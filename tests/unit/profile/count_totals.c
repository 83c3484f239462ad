#include "profile/count_totals.h"

#include "core/alloc.h"
#include "unit.h"

enum { TALLIES = 7, COUNTERS = 6, ROUNDS = 100 };

static const char forms[COUNTERS + 1] = "sltlss";

TEST(totals_hold_each_used_counter_once_and_in_order)
{
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t seed = round;
        AUTO(profile_free) struct profile *profile = profile_new();
        for (uint64_t key = 0; key < TALLIES; key++)
            profile_define(profile, ROW_TALLY, &(struct tally){key, .forms = profile_intern(profile, forms)});
        struct count expected[TALLIES + 1][COUNTERS] = {0};
        for (uint64_t time_us = 1; time_us <= round; time_us++) {
            struct count count = {time_us, random_next(&seed) % 100};
            count.tally = (uint32_t)(random_next(&seed) % (TALLIES + 1));
            count.counter = (uint32_t)(random_next(&seed) % (COUNTERS + 2));
            profile_add(profile, ROW_COUNT, &count);
            if (!count.tally || count.counter >= COUNTERS)
                continue;
            count.value += forms[count.counter] == 'l' ? 0 : expected[count.tally][count.counter].value;
            expected[count.tally][count.counter] = count;
        }

        struct table totals = count_totals(profile, 0);
        uint32_t used = 0;
        for (size_t i = 0; i < (size_t)(TALLIES + 1) * COUNTERS; i++) {
            const struct count *wanted = &expected[i / COUNTERS][i % COUNTERS];
            if (!wanted->tally)
                continue;
            assert_true(used < totals.count);
            assert_memory_equal(table_row(&totals, used), wanted, sizeof *wanted);
            used++;
        }
        assert_int_equal(totals.count, used);
        assert_false(used < round && counts_are_totals(profile));
        table_free(&profile->tables[ROW_COUNT]);
        profile->tables[ROW_COUNT] = totals;
        assert_true(counts_are_totals(profile));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(totals_hold_each_used_counter_once_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
