#include "unit.h"

#include "channel/reader.h"
#include "channel/writer.h"
#include "core/alloc.h"

#include <errno.h>
#include <string.h>

enum { WRITERS = 5, BLOCKS = 16, BYTES = (CHANNEL_HEADER_BLOCKS + BLOCKS) * CHANNEL_BLOCK_BYTES };

static void expect_next(void *context, uint32_t image, const struct record *record, const void *live)
{
    (void)live;
    uint64_t *last_ns = context;
    assert_int_equal(record->time_ns, ++*last_ns);
    assert_int_equal(record->tid, image);
    for (size_t i = sizeof *record; i < record->size; i++)
        assert_int_equal(((const uint8_t *)record)[i], (uint8_t)record->time_ns);
}

static bool write_one(struct channel_reader *reader, struct channel_writer *writer, uint32_t image,
                      size_t size, uint64_t time_ns)
{
    struct record *record =
        channel_reserve(&reader->channel, writer, image, RECORD_SAMPLE, sizeof *record + size);
    if (record) {
        memset(record + 1, (uint8_t)time_ns, size);
        channel_commit(writer, record, image, time_ns);
    }
    return record;
}

TEST(every_record_arrives_once_whole_and_in_order_however_full_the_channel_gets)
{
    AUTO(alloc_free) void *memory = alloc_zeroed(1, BYTES);
    AUTO(channel_close) struct channel_reader reader = {channel_over(memory, BYTES)};
    struct channel_writer writers[WRITERS] = {0};
    uint64_t seed = 1, written_ns = 0, read_ns = 0, refused = 0;
    for (int step = 0; step < 20000; step++) {
        uint32_t index = random_next(&seed) % WRITERS;
        if (write_one(&reader, &writers[index], index + 1, random_next(&seed) % 3000, written_ns + 1))
            written_ns++;
        else
            refused++;
        if (random_next(&seed) % 50 == 0)
            channel_drain(&reader, read_ns + random_next(&seed) % (written_ns - read_ns + 1), expect_next,
                          &read_ns);
    }
    channel_drain(&reader, written_ns, expect_next, &read_ns);
    assert_int_equal(read_ns, written_ns);
    assert_true(refused > 0 && written_ns > 5000);
    assert_int_equal(reader.damaged_blocks, 0);
}

static bool always(void *context, uint32_t image)
{
    (void)context, (void)image;
    return true;
}

TEST(the_blocks_of_processes_that_were_killed_are_used_again)
{
    AUTO(alloc_free) void *memory = alloc_zeroed(1, BYTES);
    AUTO(channel_close) struct channel_reader reader = {channel_over(memory, BYTES)};
    uint64_t read_ns = 0;
    for (uint32_t image = 1; image < 10 * BLOCKS; image++) {
        assert_true(write_one(&reader, &(struct channel_writer){0}, image, 8, image));
        channel_drain(&reader, image, expect_next, &read_ns);
        channel_reclaim(&reader, always, NULL);
    }
}

static void ignore(void *context, uint32_t image, const struct record *record, const void *live)
{
    (void)context, (void)image, (void)record, (void)live;
}

static bool add_tally(struct channel_reader *reader, struct channel_writer *writer, uint32_t kind,
                      size_t size)
{
    struct tally_record *record =
        channel_reserve_tally(&reader->channel, writer, 1, kind, sizeof *record + size);
    if (record)
        channel_commit(writer, &record->record, 1, 1);
    return record;
}

TEST(kinds_of_tally_that_never_end_leave_room_for_another_kind_and_for_samples)
{
    enum { MANY_BLOCKS = 1024, MANY_BYTES = (CHANNEL_HEADER_BLOCKS + MANY_BLOCKS) * CHANNEL_BLOCK_BYTES };
    enum { MODEST = 1, FIRST_GREEDY, GREEDY_KINDS = 3 };
    AUTO(alloc_free) void *memory = alloc_zeroed(1, MANY_BYTES);
    AUTO(channel_close) struct channel_reader reader = {channel_over(memory, MANY_BYTES)};
    const struct channel_header *header = memory;
    for (uint64_t round = 1; round <= 8; round++) {
        struct channel_writer writers[WRITERS] = {0};
        uint64_t seed = round;
        // The greedy kinds come one after another, or all at once.
        for (uint32_t step = 0; step < 60000; step++) {
            struct channel_writer *writer = &writers[random_next(&seed) % WRITERS];
            uint32_t greedy = round % 2 ? step / 20000 : random_next(&seed) % GREEDY_KINDS;
            add_tally(&reader, writer, FIRST_GREEDY + greedy, random_next(&seed) % 400);
            if (step % 200 == 0)
                assert_true(add_tally(&reader, writer, MODEST, 100));
        }
        for (uint32_t kind = MODEST; kind < FIRST_GREEDY + GREEDY_KINDS; kind++)
            assert_int_equal(header->tally_kinds[kind].was_refused, kind != MODEST);
        assert_in_range(header->tally_blocks, MANY_BLOCKS * 4 / 10, MANY_BLOCKS / 2);
        for (int i = 0; i < MANY_BLOCKS / 2; i++)
            assert_true(write_one(&reader, &(struct channel_writer){0}, 1, 8, 1));

        channel_drain(&reader, 1, ignore, NULL);
        channel_reclaim(&reader, always, NULL);
        assert_int_equal(header->tally_blocks, 0);
        for (uint32_t kind = 0; kind < CHANNEL_TALLY_KINDS; kind++)
            assert_int_equal(header->tally_kinds[kind].blocks, 0);
    }
}

TEST(only_the_right_nonce_attaches)
{
    AUTO(channel_close) struct channel_reader reader;
    assert_null(channel_create(&(struct channel_settings){0}, 0, &reader));
    AUTO(text_free) char *text = channel_address_text(&reader);
    struct channel_address address;
    struct channel channel;
    assert_true(channel_parse_address(text, &address));
    assert_int_equal(channel_attach(&address, &channel), 0);
    address.nonce++;
    assert_int_equal(channel_attach(&address, &channel), -ESTALE);
    assert_false(channel_parse_address("12:zz", &address) || channel_parse_address("12", &address));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_arrives_once_whole_and_in_order_however_full_the_channel_gets),
        cmocka_unit_test(the_blocks_of_processes_that_were_killed_are_used_again),
        cmocka_unit_test(kinds_of_tally_that_never_end_leave_room_for_another_kind_and_for_samples),
        cmocka_unit_test(only_the_right_nonce_attaches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
