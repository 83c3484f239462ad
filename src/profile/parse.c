// Turns the bytes of one profile file into rows. Nothing in them is trusted.
#include "base/cursor.h"
#include "core/alloc.h"
#include "core/buffer.h"
#include "profile/format.h"
#include "profile/read.h"
#include "profile/schema.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

struct parser {
    struct profile *profile;
    VEC(uint32_t) ids[ROW_KINDS]; // the profile's id for each of the file's
    VEC(uint32_t) stack_depths;   // by the file's id
    struct buffer plain, rows;
    uint64_t plain_total_bytes;
    bool skipped_unknown;
};

static void parser_free(struct parser *parser)
{
    for (int kind = 0; kind < ROW_KINDS; kind++)
        vec_free(&parser->ids[kind]);
    vec_free(&parser->stack_depths);
    buffer_free(&parser->plain);
    buffer_free(&parser->rows);
}

static struct error *parse_strings(struct parser *parser, uint64_t count, struct cursor *in)
{
    while (count-- > 0) {
        uint64_t size = cursor_uleb(in);
        const void *bytes = cursor_take(in, size);
        if (in->failed)
            return error_new("a string is cut short");
        VEC_PUSH(&parser->ids[ROW_STRING], profile_intern_bytes(parser->profile, bytes, size));
    }
    return NULL;
}

// Columns that this sonde does not know are left unread, and those that the file lacks stay zero.
static void decode_columns(const struct schema *schema, struct cursor *in, struct buffer *rows)
{
    for (uint32_t i = 0; i < schema->column_count && cursor_remaining(in); i++) {
        bool is_delta = cursor_uleb(in);
        uint64_t value = 0;
        for (size_t at = 0; at < rows->size; at += schema->row_size) {
            value = is_delta ? value + zigzag_decode(cursor_uleb(in)) : cursor_uleb(in);
            column_set(&schema->columns[i], rows->bytes + at, value);
        }
    }
}

static struct error *check_depth(struct parser *parser, const struct stack *stack)
{
    uint32_t depth = 1;
    if (stack->parent < parser->stack_depths.count)
        depth += parser->stack_depths.items[stack->parent];
    if (depth > FORMAT_MAX_STACK_DEPTH)
        return error_new("a stack is deeper than the limit of %d frames", FORMAT_MAX_STACK_DEPTH);
    VEC_PUSH(&parser->stack_depths, depth);
    return NULL;
}

static void renumber(struct profile *profile, const struct renumbering *change)
{
    if (!change->rank)
        return;
    struct rank *rank = table_row(&profile->tables[ROW_RANK], change->rank);
    rank->number = change->number;
    rank->size = change->size;
}

static struct error *add_row(struct parser *parser, enum row_kind kind, void *row)
{
    const struct schema *schema = &schemas[kind];
    struct error *err = kind == ROW_STACK ? check_depth(parser, row) : NULL;
    if (err)
        return err;
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
         column++) {
        if (!column->refers_to)
            continue;
        uint64_t id = column_get(column, row);
        if (id >= parser->ids[column->refers_to].count)
            return error_new("a %s refers to a %s that is not there", schema->name,
                             schemas[column->refers_to].name);
        column_set(column, row, parser->ids[column->refers_to].items[id]);
    }
    if (schema->is_definition)
        VEC_PUSH(&parser->ids[kind], profile_define(parser->profile, kind, row));
    else if (kind == ROW_RENUMBERING)
        renumber(parser->profile, row);
    else
        profile_add(parser->profile, kind, row);
    return NULL;
}

static struct error *parse_record(struct parser *parser, enum row_kind kind, struct cursor *in)
{
    const struct schema *schema = &schemas[kind];
    uint64_t count = cursor_uleb(in);
    if (in->failed || count > cursor_remaining(in) || count * schema->row_size > FORMAT_MAX_CHUNK_BYTES)
        return error_new("a record has more rows than fit");
    if (kind == ROW_STRING)
        return parse_strings(parser, count, in);

    buffer_truncate(&parser->rows, 0);
    memset(buffer_extend(&parser->rows, count * schema->row_size), 0, count * schema->row_size);
    decode_columns(schema, in, &parser->rows);
    struct error *err = in->failed ? error_new("a %s record is cut short", schema->name) : NULL;
    for (size_t at = 0; at < parser->rows.size && !err; at += schema->row_size)
        err = add_row(parser, kind, parser->rows.bytes + at);
    return err;
}

static struct error *parse_records(struct parser *parser, struct cursor in)
{
    struct error *err = NULL;
    while (cursor_remaining(&in) && !err) {
        uint64_t kind = cursor_uleb(&in), size = cursor_uleb(&in);
        const void *body = cursor_take(&in, size);
        if (in.failed)
            return error_new("a record is cut short");
        struct cursor record = cursor_over(body, size);
        if (kind > ROW_NONE && kind < ROW_KINDS)
            err = parse_record(parser, kind, &record);
        else
            parser->skipped_unknown = true;
    }
    return err;
}

static struct error *parse_chunk(struct parser *parser, struct cursor *in)
{
    const uint8_t *start = in->at;
    uint64_t stored_size = cursor_uleb(in), plain_size = cursor_uleb(in);
    if (MAX(stored_size, plain_size) > FORMAT_MAX_CHUNK_BYTES)
        return error_new("a chunk is larger than the limit of %d MiB", FORMAT_MAX_CHUNK_BYTES >> 20);
    const void *stored = cursor_take(in, stored_size);
    uint64_t checksum = crc32_z(0, start, (size_t)(in->at - start));
    if (cursor_uint(in, 4) != checksum || in->failed)
        return error_new(in->failed ? "it is cut short" : "a checksum is wrong");
    if (!plain_size)
        return parse_records(parser, cursor_over(stored, stored_size));

    parser->plain_total_bytes += plain_size;
    if (parser->plain_total_bytes > FORMAT_MAX_FILE_BYTES)
        return error_new("it expands past the limit of %d MiB", FORMAT_MAX_FILE_BYTES >> 20);
    buffer_truncate(&parser->plain, 0);
    char *plain = buffer_extend(&parser->plain, plain_size);
    if (ZSTD_decompress(plain, plain_size, stored, stored_size) != plain_size)
        return error_new("a chunk does not decompress");
    return parse_records(parser, cursor_over(plain, plain_size));
}

static struct error *parse_header(const char *name, struct cursor *in)
{
    size_t size = MIN(cursor_remaining(in), FORMAT_MAGIC_BYTES);
    if (!size)
        return error_new("%s is empty", name);
    if (memcmp(cursor_take(in, size), FORMAT_MAGIC, size) != 0)
        return error_new("%s is not a sonde profile", name);
    uint64_t version = cursor_uleb(in);
    if (in->failed)
        return error_new("%s is cut short, and holds no data", name);
    if (version != FORMAT_VERSION)
        return error_new("%s has format version %ju, and this sonde reads version %d: use a newer sonde",
                         name, (uintmax_t)version, FORMAT_VERSION);
    return NULL;
}

struct error *profile_parse(struct profile *profile, const char *name, const void *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    struct error *header_error = parse_header(name, &in);
    if (header_error)
        return header_error;

    AUTO(parser_free) struct parser parser = {.profile = profile};
    for (int kind = 0; kind < ROW_KINDS; kind++)
        VEC_PUSH(&parser.ids[kind], 0);
    VEC_PUSH(&parser.stack_depths, 0);

    AUTO(error_free) struct error *err = NULL;
    size_t whole_bytes = 0;
    while (cursor_remaining(&in) && !err) {
        whole_bytes = cursor_offset(&in);
        err = parse_chunk(&parser, &in);
    }
    if (parser.ids[ROW_RANK].count == 1)
        return error_new("%s holds no data that can be read: %s", name,
                         err ? err->message : "it is cut short");
    if (err)
        VEC_PUSH(&profile->problems,
                 text_format("%s is damaged: %s. Only the first %zu of its %zu bytes are used.", name,
                             err->message, whole_bytes, size));
    if (parser.skipped_unknown)
        VEC_PUSH(&profile->problems, text_format("%s holds data that only a newer sonde can show.", name));
    return NULL;
}
