#include "record/collect/counts/gcda.h"
#include "unit.h"

#include <string.h>

enum { MAGIC = 0x67636461, GCC_11 = 0x4231342a, GCC_12 = 0x4232322a, ARCS = 0x01a10000 };

static uint64_t counter_of(const struct gcda *gcda, size_t index)
{
    uint64_t count;
    memcpy(&count, &gcda->words.items[gcda->counters.items[index]], sizeof count);
    return count;
}

// GCC 12 has a checksum, and gives lengths in bytes. The earlier file leaves out its zeros.
TEST(counters_are_subtracted_in_either_layout)
{
    static const uint32_t files[2][2][11] = {
        {{MAGIC, GCC_11, 7, ARCS, 4, 1, 1, 9, 0}, {MAGIC, GCC_11, 7, ARCS, -4}},
        {{MAGIC, GCC_12, 7, 5, ARCS, 16, 1, 1, 9, 0}, {MAGIC, GCC_12, 8, 5, ARCS, -16}},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO(gcda_free) struct gcda later, earlier;
        assert_null(gcda_parse(files[i][0], sizeof files[i][0], &later));
        assert_null(gcda_parse(files[i][1], sizeof files[i][1], &earlier));
        assert_true(gcda_is_of_same_code(&later, &earlier));
        gcda_add(&earlier, &later, 3);
        gcda_add(&earlier, &later, -1);
        assert_int_equal(counter_of(&earlier, 0), 0x200000002);
        assert_int_equal(counter_of(&earlier, 1), 18);
    }
}

TEST(a_file_that_is_cut_inside_a_record_is_damaged)
{
    const uint32_t file[] = {MAGIC, GCC_12, 7, 5, ARCS, 16, 1, 1, 9, 0};
    for (size_t size = 0; size < sizeof file; size++) {
        AUTO(gcda_free) struct gcda gcda;
        AUTO(error_free) struct error *err = gcda_parse(file, size, &gcda);
        assert_true(!err == (size == 4 * sizeof *file));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_are_subtracted_in_either_layout),
        cmocka_unit_test(a_file_that_is_cut_inside_a_record_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
