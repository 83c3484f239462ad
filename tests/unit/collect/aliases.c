#include "record/system/aliases.h"

#include "unit.h"

// Four MiB, from `offset` in a file.
#define MAPPING(permissions, offset, file, resident, share, anonymous)                     \
    "7f0000000000-7f0000400000 " permissions " " offset " 00:01 " file "\nRss: " #resident \
    " kB\nPss: " #share " kB\nAnonymous: " #anonymous " kB\n"
#define RING "7 /memfd:ring (deleted)"

TEST(pages_that_are_mapped_twice_are_found)
{
    struct aliases found = aliases_parse(MAPPING("rw-s", "00000000", RING, 4096, 3072, 0)
                                             MAPPING("r--s", "00200000", RING, 4096, 3072, 0));
    assert_int_equal(found.mapped_kib, 2048);
    assert_int_equal(found.resident_kib, 2048);
}

TEST(pages_that_others_share_still_count_once_in_full)
{
    assert_int_equal(aliases_parse(MAPPING("rw-s", "00000000", RING, 4096, 512, 0)
                                       MAPPING("rw-s", "00000000", RING, 4096, 512, 0))
                         .resident_kib,
                     4096);
}

TEST(other_parts_other_files_and_private_copies_are_no_aliases)
{
    static const char *const texts[] = {
        MAPPING("rw-s", "00000000", RING, 4096, 99, 0) MAPPING("rw-s", "00400000", RING, 4096, 99, 0),
        MAPPING("rw-s", "00000000", RING, 4096, 99, 0) MAPPING("rw-s", "00000000", "8 /b", 4096, 99, 0),
        MAPPING("r--p", "00000000", RING, 4096, 99, 0) MAPPING("rw-p", "00000000", RING, 4096, 4096, 4096),
        MAPPING("rw-p", "00000000", "0", 4096, 99, 4096) MAPPING("rw-p", "00000000", "0", 4096, 99, 4096),
        "Rss: 4 kB\n7f-/\n-\n\nRss:",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_int_equal(aliases_parse(texts[i]).resident_kib, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_that_are_mapped_twice_are_found),
        cmocka_unit_test(pages_that_others_share_still_count_once_in_full),
        cmocka_unit_test(other_parts_other_files_and_private_copies_are_no_aliases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
