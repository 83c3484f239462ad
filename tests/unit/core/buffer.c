#include "unit.h"

#include "base/cursor.h"
#include "core/buffer.h"

#include <string.h>

TEST(text_is_a_c_string_from_the_first_append)
{
    AUTO(buffer_free) struct buffer buffer = {0};
    buffer_append(&buffer, NULL, 0);
    assert_string_equal(buffer.bytes, "");
    buffer_text(&buffer, "100%s");
    buffer_format(&buffer, " of %d", 7);
    assert_string_equal(buffer.bytes, "100%s of 7");
    buffer_format(&buffer, "%9000s", "");
    assert_int_equal(strlen(buffer.bytes), 9010);
}

TEST(appends_and_truncations_agree_with_an_array)
{
    uint64_t seed = 1;
    char model[4096];
    size_t size = 0;
    AUTO(buffer_free) struct buffer buffer = {0};
    for (int step = 0; step < 5000; step++) {
        size_t target = random_next(&seed) % MIN(sizeof model, 2 * size + 9);
        if (target > size && random_next(&seed) % 4) {
            memset(model + size, step, target - size);
            buffer_append(&buffer, model + size, target - size);
            size = target;
        } else {
            buffer_truncate(&buffer, target);
            size = MIN(size, target);
        }
        assert_int_equal(buffer.size, size);
        assert_true(buffer.capacity > size);
        assert_int_equal(buffer.bytes[size], 0);
        assert_memory_equal(buffer.bytes, model, size);
    }
}

TEST(a_number_takes_seven_bits_a_byte_from_the_lowest)
{
    AUTO(buffer_free) struct buffer buffer = {0};
    buffer_uleb(&buffer, 127);
    buffer_uleb(&buffer, 128);
    buffer_uleb(&buffer, 300);
    assert_string_equal(buffer.bytes, "\x7f\x80\x01\xac\x02");
}

TEST(numbers_of_every_width_read_back)
{
    uint64_t write_seed = 2, read_seed = 2;
    AUTO(buffer_free) struct buffer buffer = {0};
    for (int i = 0; i < 10000; i++)
        buffer_uleb(&buffer, random_next(&write_seed) >> (i % 64));
    struct cursor in = cursor_over(buffer.bytes, buffer.size);
    for (int i = 0; i < 10000; i++)
        assert_int_equal(cursor_uleb(&in), random_next(&read_seed) >> (i % 64));
    assert_false(in.failed);
    assert_int_equal(cursor_remaining(&in), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_a_c_string_from_the_first_append),
        cmocka_unit_test(appends_and_truncations_agree_with_an_array),
        cmocka_unit_test(a_number_takes_seven_bits_a_byte_from_the_lowest),
        cmocka_unit_test(numbers_of_every_width_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
