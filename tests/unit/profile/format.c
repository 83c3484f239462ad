#include "unit.h"

#include "core/alloc.h"
#include "profile/format.h"
#include "profile/read.h"
#include "profile/schema.h"
#include "profile/write.h"

#include <string.h>
#include <zlib.h>

enum { CHUNKS = 12 };

struct written {
    struct profile *profile;
    struct buffer bytes;
    size_t chunk_ends[CHUNKS];
    uint32_t samples_by_then[CHUNKS];
};

static void written_free(struct written *written)
{
    profile_free(&written->profile);
    buffer_free(&written->bytes);
}

static uint32_t random_stack(struct profile *profile, uint64_t *seed)
{
    uint32_t stack = 0;
    for (uint64_t depth = random_next(seed) % 6; depth > 0; depth--) {
        AUTO(text_free) char *name = text_format("f%d", (int)(random_next(seed) % 20));
        struct function function = {.name = profile_intern(profile, name)};
        struct frame frame = {profile_define(profile, ROW_FUNCTION, &function), 0, random_next(seed) % 3};
        stack = profile_define(profile, ROW_STACK,
                               &(struct stack){stack, profile_define(profile, ROW_FRAME, &frame)});
    }
    return stack;
}

// Some chunks are large enough to be compressed, and some are not.
static struct written write_random(uint64_t seed)
{
    struct written written = {profile_new()};
    AUTO(writer_free) struct writer *writer = writer_new(written.profile);
    writer_define(writer, ROW_RANK,
                  profile_define(written.profile, ROW_RANK, &(struct rank){.launch_id = 7}));
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        for (uint64_t rows = chunk % 4 ? 3 : 90; rows > 0; rows--) {
            struct sample sample = {.time_us = random_next(&seed),
                                    .stack = random_stack(written.profile, &seed),
                                    .weight = random_next(&seed) >> (rows % 64)};
            profile_add(written.profile, ROW_SAMPLE, &sample);
            writer_add(writer, ROW_SAMPLE, &sample);
        }
        writer_take(writer, &written.bytes);
        written.chunk_ends[chunk] = written.bytes.size;
        written.samples_by_then[chunk] = profile_count(written.profile, ROW_SAMPLE);
    }
    return written;
}

static uint64_t stack_digest(const struct profile *profile, uint32_t stack)
{
    uint64_t digest = 0;
    for (; stack; stack = profile_stack(profile, stack)->parent) {
        const struct frame *frame = profile_frame(profile, profile_stack(profile, stack)->frame);
        const char *name = profile_string(profile, profile_function(profile, frame->function)->name);
        digest = hash_mix(digest + frame->line, hash_bytes(name, strlen(name)));
    }
    return digest;
}

static void assert_samples_begin(const struct profile *read, const struct profile *original, uint32_t count)
{
    assert_int_equal(profile_count(read, ROW_SAMPLE), count);
    for (uint32_t i = 0; i < count; i++) {
        const struct sample *a = table_row(&read->tables[ROW_SAMPLE], i);
        const struct sample *b = table_row(&original->tables[ROW_SAMPLE], i);
        assert_true(a->time_us == b->time_us && a->weight == b->weight);
        assert_int_equal(stack_digest(read, a->stack), stack_digest(original, b->stack));
    }
}

// What a reader must make of a file whose first `whole` bytes are as they were written.
static void assert_reads_whole_chunks(const struct written *written, size_t size, size_t whole)
{
    int chunks = 0;
    while (chunks < CHUNKS && written->chunk_ends[chunks] <= whole)
        chunks++;
    AUTO(profile_free) struct profile *read = profile_new();
    AUTO(error_free) struct error *err = profile_parse(read, "file", written->bytes.bytes, size);
    assert_int_equal(err != NULL, chunks == 0);
    if (!chunks)
        return;
    assert_samples_begin(read, written->profile, written->samples_by_then[chunks - 1]);
    assert_int_equal(read->problems.count, written->chunk_ends[chunks - 1] < size);
}

TEST(a_file_cut_at_any_byte_gives_its_whole_chunks)
{
    AUTO(written_free) struct written written = write_random(1);
    for (size_t size = 0; size <= written.bytes.size; size++)
        assert_reads_whole_chunks(&written, size, size);
}

TEST(a_change_to_any_byte_is_noticed)
{
    uint64_t seed = 2;
    AUTO(written_free) struct written written = write_random(seed);
    for (size_t at = 0; at < written.bytes.size; at += 1 + random_next(&seed) % 4) {
        char flip = (char)(1 << random_next(&seed) % 8);
        written.bytes.bytes[at] ^= flip;
        assert_reads_whole_chunks(&written, written.bytes.size, at);
        written.bytes.bytes[at] ^= flip;
    }
}

TEST(schemas_cover_their_rows_and_refer_only_to_what_is_written_first)
{
    for (unsigned kind = ROW_STRING + 1; kind < ROW_KINDS; kind++) {
        const struct schema *schema = &schemas[kind];
        uint32_t size = 0;
        for (uint32_t i = 0; i < schema->column_count; i++) {
            unsigned target = schema->columns[i].refers_to;
            assert_true(!target ||
                        (schemas[target].is_definition && (target <= kind || !schema->is_definition)));
            size += schema->columns[i].size;
        }
        assert_in_range(schema->row_size, size, schema->is_definition ? size : size + 4);
        assert_true(schema->row_size <= SCHEMA_MAX_ROW_BYTES);
    }
}

static void append_chunk(struct buffer *file, const uint8_t *records, size_t size, uint64_t plain_size)
{
    size_t start = file->size;
    buffer_uleb(file, size);
    buffer_uleb(file, plain_size);
    buffer_append(file, records, size);
    uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)file->bytes + start, file->size - start);
    buffer_append(file, &checksum, sizeof checksum);
}

static void assert_one_problem(const struct buffer *file, const char *words)
{
    AUTO(profile_free) struct profile *read = profile_new();
    assert_null(profile_parse(read, "file", file->bytes, file->size));
    assert_int_equal(read->problems.count, 1);
    assert_non_null(strstr(read->problems.items[0], words));
}

TEST(what_a_later_sonde_adds_is_skipped_and_told_of)
{
    AUTO(written_free) struct written written = write_random(3);
    const uint8_t unknown_kind[] = {120, 2, 9, 9}, more_columns[] = {ROW_FILE, 7, 1, 0, 0, 0, 1, 0, 99};
    append_chunk(&written.bytes, unknown_kind, sizeof unknown_kind, 0);
    append_chunk(&written.bytes, more_columns, sizeof more_columns, 0);
    assert_one_problem(&written.bytes, "newer sonde");
}

TEST(limits_are_named)
{
    AUTO(written_free) struct written large = write_random(4), deep = write_random(4);
    append_chunk(&large.bytes, (const uint8_t *)"", 1, 1ULL << 40);
    assert_one_problem(&large.bytes, "limit of 16 MiB");

    AUTO(writer_free) struct writer *writer = writer_new(deep.profile);
    writer_define(writer, ROW_RANK, 1);
    for (uint32_t depth = 0, stack = 0; depth <= FORMAT_MAX_STACK_DEPTH; depth++)
        writer_define(writer, ROW_STACK,
                      stack = profile_define(deep.profile, ROW_STACK, &(struct stack){stack, 1}));
    buffer_truncate(&deep.bytes, 0);
    writer_take(writer, &deep.bytes);
    assert_one_problem(&deep.bytes, "limit of 8192 frames");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_at_any_byte_gives_its_whole_chunks),
        cmocka_unit_test(a_change_to_any_byte_is_noticed),
        cmocka_unit_test(schemas_cover_their_rows_and_refer_only_to_what_is_written_first),
        cmocka_unit_test(what_a_later_sonde_adds_is_skipped_and_told_of),
        cmocka_unit_test(limits_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
