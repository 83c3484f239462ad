#include "record/symbols/dwarf/inflated.h"
#include "base/hash.h"
#include "record/symbols/guard.h"
#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum { ZLIB = 1, ZSTD = 2, SIZE = (16 << 20) + 12345, READ_BYTES = 100000 };

static uint8_t plain[SIZE], packed[SIZE];
static uLongf packed_size = SIZE;

struct reading {
    struct inflated section;
    size_t offset;
    uint8_t bytes[READ_BYTES];
};

static int start(void **state)
{
    (void)state;
    for (size_t i = 0; i < SIZE; i += 61)
        plain[i] = (uint8_t)hash_mix(1, i) | 1;
    return compress2(packed, &packed_size, plain, SIZE, 1);
}

static void copy(void *context)
{
    struct reading *reading = context;
    memcpy(reading->bytes, reading->section.bytes + reading->offset, READ_BYTES);
}

static bool mend(void *context, const void *address)
{
    return inflated_mend(&((struct reading *)context)->section, address);
}

static bool reads_right(struct reading *reading, size_t offset)
{
    guard_install(); // cmocka takes the signals for each test
    reading->offset = offset;
    assert_true(guard_run(copy, mend, reading));
    return memcmp(reading->bytes, plain + offset, READ_BYTES) == 0;
}

static size_t resident_bytes(const struct inflated *section)
{
    static unsigned char pages[SIZE / 4096 + 1];
    size_t page_bytes = (size_t)getpagesize(), sum = 0;
    assert_int_equal(mincore(section->bytes, SIZE, pages), 0);
    for (size_t i = 0; i < SIZE / page_bytes; i++)
        sum += (pages[i] & 1) * page_bytes;
    return sum;
}

TEST(reads_in_any_order_are_right_and_what_is_passed_over_is_not_kept)
{
    static struct reading reading;
    assert_true(inflated_open(ZLIB, cursor_over(packed, packed_size), SIZE, &reading.section));
    assert_true(reads_right(&reading, SIZE - READ_BYTES));
    assert_in_range(resident_bytes(&reading.section), 1, SIZE / 2);
    for (uint64_t i = 0; i < 300; i++)
        assert_true(reads_right(&reading, hash_mix(2, i) % (SIZE - READ_BYTES)));
    assert_false(inflated_mend(&reading.section, plain));
    inflated_close(&reading.section);
}

TEST(a_stream_that_is_cut_short_reads_as_zeros)
{
    static struct reading reading;
    static const uint8_t zeros[READ_BYTES];
    assert_true(inflated_open(ZLIB, cursor_over(packed, packed_size / 2), SIZE, &reading.section));
    assert_false(reads_right(&reading, SIZE - READ_BYTES));
    assert_memory_equal(reading.bytes, zeros, READ_BYTES);
    for (size_t offset = 0; offset < SIZE / 3; offset += READ_BYTES)
        assert_true(reads_right(&reading, offset));
    inflated_close(&reading.section);
}

TEST(zstd_is_read_and_what_cannot_be_is_refused)
{
    static struct reading reading;
    static uint8_t frame[SIZE];
    struct cursor in = cursor_over(frame, ZSTD_compress(frame, SIZE, plain, SIZE, 1));
    assert_true(inflated_open(ZSTD, in, SIZE, &reading.section));
    assert_true(reads_right(&reading, SIZE - READ_BYTES));
    inflated_close(&reading.section);
    assert_false(inflated_open(ZSTD, in, SIZE + 1, &reading.section));
    assert_false(inflated_open(ZSTD + 1, in, SIZE, &reading.section));
    assert_false(inflated_open(ZLIB, in, UINT64_MAX / 2, &reading.section));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_in_any_order_are_right_and_what_is_passed_over_is_not_kept),
        cmocka_unit_test(a_stream_that_is_cut_short_reads_as_zeros),
        cmocka_unit_test(zstd_is_read_and_what_cannot_be_is_refused)};
    return cmocka_run_group_tests(tests, start, NULL);
}
