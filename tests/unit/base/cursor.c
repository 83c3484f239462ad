#include "unit.h"

#include "base/cursor.h"

#include <stdlib.h>
#include <string.h>

#define OVER(...) cursor_over((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

TEST(integers_are_little_endian_and_keep_their_sign)
{
    struct cursor in = OVER(0x01, 0x02, 0x03, 0xfe, 0xff, 0x7f, 0, 0, 0, 0, 0, 0, 0, 0x80);
    assert_int_equal(cursor_uint(&in, 3), 0x030201);
    assert_int_equal(cursor_int(&in, 2), -2);
    assert_int_equal(cursor_int(&in, 1), 127);
    assert_int_equal(cursor_int(&in, 8), INT64_MIN);
    assert_int_equal(cursor_offset(&in), 14);
    assert_false(in.failed);
}

TEST(a_failure_yields_zero_and_stays)
{
    struct cursor in = OVER(1, 2, 3);
    assert_int_equal(cursor_uint(&in, 4), 0);
    assert_true(in.failed);
    assert_int_equal(cursor_uint(&in, 1), 0);
    cursor_take(&in, 0);
    assert_true(in.failed);
}

TEST(a_size_that_would_wrap_round_is_refused)
{
    struct cursor in = OVER(1, 2, 3);
    assert_null(cursor_take(&in, UINT64_MAX));
    assert_true(in.failed);
}

TEST(nothing_can_be_read_from_null)
{
    struct cursor in = cursor_over(NULL, 0);
    assert_int_equal(cursor_sleb(&in), 0);
    assert_string_equal(cursor_string(&in), "");
    assert_true(in.failed);
}

TEST(a_string_needs_its_end)
{
    struct cursor in = OVER('a', 'b', 0, 0, 'c');
    assert_string_equal(cursor_string(&in), "ab");
    assert_string_equal(cursor_string(&in), "");
    assert_false(in.failed);
    assert_string_equal(cursor_string(&in), "");
    assert_true(in.failed);
}

TEST(a_number_of_more_than_ten_bytes_is_refused)
{
    struct cursor in = OVER(0x81, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0);
    assert_int_equal(cursor_uleb(&in), 0);
    assert_true(in.failed);
}

static size_t encode_sleb(int64_t value, uint8_t *bytes)
{
    size_t size = 0;
    for (; value < -64 || value > 63; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = value & 0x7f;
    return size;
}

TEST(signed_numbers_of_every_width_read_back_unless_cut)
{
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        int64_t value = (int64_t)random_next(&seed) >> (round % 64);
        uint8_t bytes[10];
        size_t size = encode_sleb(value, bytes);
        struct cursor whole = cursor_over(bytes, size), cut = cursor_over(bytes, size - 1);
        assert_int_equal(cursor_sleb(&whole), value);
        assert_int_equal(cursor_remaining(&whole), 0);
        assert_false(whole.failed);
        assert_int_equal(cursor_sleb(&cut), 0);
        assert_true(cut.failed);
    }
}

static void read_anything(struct cursor *in, uint64_t choice)
{
    unsigned size = 1 + (choice >> 8) % 8;
    switch (choice % 5) {
    case 0:
        cursor_take(in, size);
        break;
    case 1:
        cursor_int(in, size);
        break;
    case 2:
        cursor_uleb(in);
        break;
    case 3:
        cursor_sleb(in);
        break;
    default:
        assert_true(strlen(cursor_string(in)) <= cursor_offset(in));
    }
}

// The bytes fill a block of the heap exactly, so that ASan sees a read past them.
TEST(any_reads_of_any_bytes_move_on_and_stay_in_bounds)
{
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        size_t size = 1 + random_next(&seed) % 64;
        uint8_t *bytes = malloc(size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = random_next(&seed) % 8 ? (uint8_t)random_next(&seed) : 0;
        struct cursor in = cursor_over(bytes, size);
        while (!in.failed) {
            size_t before = cursor_offset(&in);
            read_anything(&in, random_next(&seed));
            assert_true(in.failed ? cursor_offset(&in) == size : cursor_offset(&in) > before);
            assert_true(cursor_offset(&in) <= size);
        }
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_little_endian_and_keep_their_sign),
        cmocka_unit_test(a_failure_yields_zero_and_stays),
        cmocka_unit_test(a_size_that_would_wrap_round_is_refused),
        cmocka_unit_test(nothing_can_be_read_from_null),
        cmocka_unit_test(a_string_needs_its_end),
        cmocka_unit_test(a_number_of_more_than_ten_bytes_is_refused),
        cmocka_unit_test(signed_numbers_of_every_width_read_back_unless_cut),
        cmocka_unit_test(any_reads_of_any_bytes_move_on_and_stay_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
