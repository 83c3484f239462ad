#include "profile/write.h"

#include "core/alloc.h"
#include "profile/format.h"
#include "profile/schema.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum {
    FULL_CHUNK_BYTES = 1 << 20,    // of rows in memory; far enough below the format's limit
    LEAST_COMPRESSED_BYTES = 1024, // below this, setting up zstd costs more than it saves
};

// A higher level takes many milliseconds from the job, for a few kilobytes.
enum { COMPRESSION_LEVEL = 6 };

struct writer {
    const struct profile *profile;
    VEC(uint32_t) file_ids[ROW_KINDS]; // by id in the profile; 0 until written
    uint32_t defined[ROW_KINDS];
    struct buffer rows[ROW_KINDS]; // waiting, with the file's ids; strings as they are saved
    uint32_t row_counts[ROW_KINDS];
    size_t waiting_bytes;
    struct buffer out;
};

struct writer *writer_new(const struct profile *profile)
{
    struct writer *writer = alloc_zeroed(1, sizeof *writer);
    writer->profile = profile;
    buffer_append(&writer->out, FORMAT_MAGIC, FORMAT_MAGIC_BYTES);
    buffer_uleb(&writer->out, FORMAT_VERSION);
    return writer;
}

void writer_free(struct writer **writer)
{
    if (!*writer)
        return;
    for (int kind = 0; kind < ROW_KINDS; kind++) {
        vec_free(&(*writer)->file_ids[kind]);
        buffer_free(&(*writer)->rows[kind]);
    }
    buffer_free(&(*writer)->out);
    free(*writer);
    *writer = NULL;
}

// Column by column, since like values compress better side by side.
static void encode_columns(const struct schema *schema, const struct buffer *rows, struct buffer *out)
{
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
         column++) {
        buffer_uleb(out, column->is_delta);
        uint64_t previous = 0;
        for (size_t at = 0; at < rows->size; at += schema->row_size) {
            uint64_t value = column_get(column, rows->bytes + at);
            buffer_uleb(out, column->is_delta ? zigzag_encode(value - previous) : value);
            previous = value;
        }
    }
}

static void encode_record(struct writer *writer, enum row_kind kind, struct buffer *chunk)
{
    AUTO(buffer_free) struct buffer body = {0};
    buffer_uleb(&body, writer->row_counts[kind]);
    if (kind == ROW_STRING)
        buffer_append(&body, writer->rows[kind].bytes, writer->rows[kind].size);
    else
        encode_columns(&schemas[kind], &writer->rows[kind], &body);
    buffer_uleb(chunk, kind);
    buffer_uleb(chunk, body.size);
    buffer_append(chunk, body.bytes, body.size);
    buffer_truncate(&writer->rows[kind], 0);
    writer->row_counts[kind] = 0;
}

static void append_chunk(struct buffer *out, const struct buffer *plain)
{
    AUTO(buffer_free) struct buffer packed = {0};
    if (plain->size >= LEAST_COMPRESSED_BYTES) {
        size_t room = plain->size - 1;
        size_t size =
            ZSTD_compress(buffer_extend(&packed, room), room, plain->bytes, plain->size, COMPRESSION_LEVEL);
        buffer_truncate(&packed, ZSTD_isError(size) ? 0 : size);
    }
    const struct buffer *stored = packed.size ? &packed : plain;
    size_t start = out->size;
    buffer_uleb(out, stored->size);
    buffer_uleb(out, packed.size ? plain->size : 0);
    buffer_append(out, stored->bytes, stored->size);
    uint32_t checksum = htole32((uint32_t)crc32_z(0, (const Bytef *)out->bytes + start, out->size - start));
    buffer_append(out, &checksum, sizeof checksum);
}

static void close_chunk(struct writer *writer)
{
    AUTO(buffer_free) struct buffer chunk = {0};
    for (int definitions = 1; definitions >= 0; definitions--)
        for (int kind = 0; kind < ROW_KINDS; kind++)
            if (writer->row_counts[kind] && schemas[kind].is_definition == definitions)
                encode_record(writer, kind, &chunk);
    if (chunk.size)
        append_chunk(&writer->out, &chunk);
    writer->waiting_bytes = 0;
}

static void count_row(struct writer *writer, enum row_kind kind, size_t size)
{
    writer->row_counts[kind]++;
    writer->waiting_bytes += size;
    if (writer->waiting_bytes >= FULL_CHUNK_BYTES)
        close_chunk(writer);
}

static void add_string(struct writer *writer, uint32_t id)
{
    size_t size = MIN(profile_string_size(writer->profile, id), FORMAT_MAX_STRING_BYTES);
    buffer_uleb(&writer->rows[ROW_STRING], size);
    buffer_append(&writer->rows[ROW_STRING], profile_string(writer->profile, id), size);
    count_row(writer, ROW_STRING, size);
}

static uint32_t *file_id(struct writer *writer, enum row_kind kind, uint32_t id)
{
    while (writer->file_ids[kind].count <= id)
        VEC_PUSH(&writer->file_ids[kind], 0);
    return &writer->file_ids[kind].items[id];
}

// Recursion through writer_define is as deep as a stack, which the format limits.
void writer_add(struct writer *writer, enum row_kind kind, const void *row)
{
    const struct schema *schema = &schemas[kind];
    for (uint32_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].refers_to)
            writer_define(writer, schema->columns[i].refers_to,
                          (uint32_t)column_get(&schema->columns[i], row));

    char *copy = memcpy(buffer_extend(&writer->rows[kind], schema->row_size), row, schema->row_size);
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
         column++)
        if (column->refers_to)
            column_set(column, copy, *file_id(writer, column->refers_to, (uint32_t)column_get(column, row)));
    count_row(writer, kind, schema->row_size);
}

bool writer_has(struct writer *writer, enum row_kind kind, uint32_t id)
{
    return *file_id(writer, kind, id) != 0;
}

bool writer_define(struct writer *writer, enum row_kind kind, uint32_t id)
{
    if (!id || writer_has(writer, kind, id))
        return false;
    if (kind == ROW_STRING)
        add_string(writer, id);
    else
        writer_add(writer, kind, table_row(&writer->profile->tables[kind], id));
    *file_id(writer, kind, id) = ++writer->defined[kind];
    return true;
}

void writer_take(struct writer *writer, struct buffer *out)
{
    close_chunk(writer);
    buffer_append(out, writer->out.bytes, writer->out.size);
    buffer_free(&writer->out);
}
