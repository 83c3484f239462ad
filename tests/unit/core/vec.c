#include "unit.h"

#include "base/compiler.h"
#include "core/vec.h"

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(items_survive_growth_which_is_rare)
{
    AUTO(vec_free) VEC(size_t) numbers = {0};
    int growths = 0;
    for (size_t i = 0; i < 100000; i++) {
        size_t capacity = numbers.capacity;
        assert_int_equal(VEC_PUSH(&numbers, 3 * i), i);
        growths += numbers.capacity != capacity;
    }
    assert_true(growths < 20);
    size_t seen = 0;
    VEC_EACH (number, &numbers)
        assert_int_equal(*number, 3 * seen++);
    assert_int_equal(seen, 100000);
}

TEST(reserved_room_is_filled_in_place)
{
    AUTO(vec_free) VEC(int) numbers = {0};
    VEC_PUSH(&numbers, -1);
    const int *items = VEC_RESERVE(&numbers, 1000);
    size_t capacity = numbers.capacity;
    for (int i = 0; i < 1000; i++)
        VEC_PUSH(&numbers, i);
    assert_ptr_equal(numbers.items, items);
    assert_int_equal(numbers.capacity, capacity);
}

TEST(sorting_orders_the_same_items_and_freeing_leaves_none)
{
    uint64_t seed = 1;
    VEC(uint64_t) numbers = {0};
    for (size_t count = 0; count < 100; count++) {
        uint64_t sum = 0, previous = 0;
        while (numbers.count < count) {
            uint64_t number = random_next(&seed);
            VEC_PUSH(&numbers, number);
            sum += number;
        }
        VEC_SORT(&numbers, ascending);
        VEC_EACH (number, &numbers) {
            assert_true(*number >= previous);
            previous = *number;
            sum -= *number;
        }
        assert_int_equal(sum, 0);
        vec_free(&numbers);
        assert_true(!numbers.items && !numbers.count && !numbers.capacity);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_survive_growth_which_is_rare),
        cmocka_unit_test(reserved_room_is_filled_in_place),
        cmocka_unit_test(sorting_orders_the_same_items_and_freeing_leaves_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
