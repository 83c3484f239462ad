#include "unit.h"

#include "base/hash.h"
#include "record/collect/files/mounts.h"
#include "record/collect/files/path_set.h"

TEST(each_path_counts_once)
{
    static bool seen[100000];
    struct path_set set = {0};
    uint64_t seed = 0;
    for (int i = 0; i < 200000; i++) {
        uint64_t number = random_next(&seed) % COUNT_OF(seen);
        assert_int_equal(path_set_add(&set, hash_mix(0, number)), !seen[number]);
        seen[number] = true;
    }
    path_set_free(&set);
}

TEST(a_mount_goes_by_its_device_and_then_by_its_path)
{
    static const char text[] = "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                               "damaged\n"
                               "21 20 0:40 / /my\\040scratch rw - lustre 10.0.0.1@o2ib:/s rw\n";
    mount_list mounts = {0};
    mounts_parse(&mounts, text);
    mounts_parse(&mounts, text);
    assert_int_equal(mounts.count, 2);
    assert_string_equal(mounts.items[1].type, "lustre");
    assert_int_equal(mounts_find(&mounts, 40, "/home/link/data"), 2);
    assert_int_equal(mounts_find(&mounts, 0, "/my scratch/data"), 2);
    assert_int_equal(mounts_find(&mounts, 0, "/my scratchpad"), 1);
    mounts_free(&mounts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_path_counts_once),
                                       cmocka_unit_test(a_mount_goes_by_its_device_and_then_by_its_path)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
