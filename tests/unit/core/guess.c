#include "unit.h"

#include "base/distance.h"
#include "core/guess.h"

#include <string.h>

static const char *guess_among(const char *typed, const char *first, const char *second)
{
    struct guess guess = guess_for(typed);
    guess_consider(&guess, first);
    guess_consider(&guess, second);
    return guess.name ?: "";
}

TEST(the_nearest_is_taken_if_it_is_near)
{
    assert_string_equal(guess_among("reprot", "export", "report"), "report");
    assert_string_equal(guess_among("MPI", "mpi-sites", "mpi"), "mpi");
    assert_string_equal(guess_among("func", "findings", "functions"), "functions");
    assert_string_equal(guess_among("gdb", "gpu", "diff"), "");
    assert_string_equal(guess_among("", "a", ""), "");
}

TEST(any_one_slip_is_a_distance_of_one)
{
    for (uint64_t seed = 0; seed < 4000;) {
        char name[] = "abcdefghijklmnop", typed[sizeof name + 1] = "";
        size_t length = 2 + random_next(&seed) % (sizeof name - 2), at = random_next(&seed) % (length - 1);
        name[length] = 0;
        memcpy(typed, name, length);
        uint64_t typo = random_next(&seed) % 4;
        if (typo == 0)
            memmove(typed + at, name + at + 1, length - at);
        else if (typo == 1)
            memcpy(typed + at, (char[]){name[at + 1], name[at]}, 2);
        else
            typed[at] = '_';
        if (typo == 3)
            memcpy(typed + at + 1, name + at, length - at);
        assert_int_equal(edit_distance(typed, strlen(typed), name), 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_is_taken_if_it_is_near),
        cmocka_unit_test(any_one_slip_is_a_distance_of_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
