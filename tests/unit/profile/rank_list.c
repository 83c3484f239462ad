#include "profile/rank_list.h"
#include "base/compiler.h"
#include "core/alloc.h"
#include "unit.h"

TEST(a_list_reads_back_from_its_own_text)
{
    enum { RANKS = 64 };
    for (uint64_t seed = 0; seed < 5000;) {
        bool is_member[RANKS] = {0};
        AUTO(rank_list_free) struct rank_list list = {0}, again = {0};
        for (uint64_t left = 1 + random_next(&seed) % RANKS; left > 0; left--) {
            uint32_t rank = random_next(&seed) % RANKS;
            is_member[rank] = true;
            rank_list_add(&list, rank);
        }
        rank_list_order(&list);
        AUTO(text_free) char *text = rank_list_text(&list, SIZE_MAX);
        assert_null(rank_list_parse(&again, text));
        rank_list_order(&again);
        for (uint32_t rank = 0; rank < RANKS; rank++)
            assert_int_equal(rank_list_has(&again, rank), is_member[rank]);
    }
}

TEST(ranges_are_joined_and_a_long_list_is_cut)
{
    AUTO(rank_list_free) struct rank_list list = {0};
    assert_null(rank_list_parse(&list, "9,2-5,0,4-6,11-2147483647,7"));
    rank_list_order(&list);
    AUTO(text_free) char *text = rank_list_text(&list, 2);
    assert_string_equal(text, "0, 2–7 and 2147483638 more");
}

TEST(what_is_no_list_is_refused)
{
    const char *const texts[] = {"", "a", "1,", ",1", "-1", "3-2", "1-", "1 2", "1-2-3", "+1", "4294967296"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO(rank_list_free) struct rank_list list = {0};
        AUTO(error_free) struct error *err = rank_list_parse(&list, texts[i]);
        assert_non_null(err);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_reads_back_from_its_own_text),
        cmocka_unit_test(ranges_are_joined_and_a_long_list_is_cut),
        cmocka_unit_test(what_is_no_list_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
