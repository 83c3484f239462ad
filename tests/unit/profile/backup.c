#include "unit.h"

#include "core/alloc.h"
#include "profile/folder/backup.h"

TEST(any_stretch_reads_back_whether_it_was_spilled_or_not)
{
    AUTO(backup_free) struct backup backup = BACKUP_EMPTY;
    AUTO(buffer_free) struct buffer all = {0}, found = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        size_t before = all.size;
        for (uint64_t words = 1 + random_next(&seed) % 5000; words > 0; words--)
            buffer_uleb(&all, random_next(&seed));
        backup_append(&backup, all.bytes + before, all.size - before);
        if (random_next(&seed) % 2)
            backup_spill(&backup);
        size_t start = random_next(&seed) % all.size,
               end = all.size - random_next(&seed) % (all.size - start);
        assert_int_equal(backup_read(&backup, start, end, &found), 0);
        assert_int_equal(found.size, end - start);
        assert_memory_equal(found.bytes, all.bytes + start, end - start);
    }
    assert_true(backup.tail.size < all.size / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_stretch_reads_back_whether_it_was_spilled_or_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
