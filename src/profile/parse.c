// Turns the bytes of one profile file into rows. Nothing in them is trusted.
#include "base/cursor.h"
#include "core/alloc.h"
#include "core/buffer.h"
#include "profile/format.h"
#include "profile/import.h"
#include "profile/read.h"
#include "profile/schema.h"

#include <pthread.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

struct parser {
    struct importer importer;
    const struct expected_rank *expected; // or null
    VEC(uint32_t) stack_depths;           // by the file's id
    struct buffer plain, rows;
    uint64_t plain_total_bytes;
    bool skipped_unknown, is_unexpected;
};

static void parser_free(struct parser *parser)
{
    importer_free(&parser->importer);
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
        importer_add_string(&parser->importer, bytes, size);
    }
    return NULL;
}

// Nearly all are short, and far from the end.
static inline uint64_t next_number(struct cursor *in)
{
    enum { SHORT_BYTES = 4 };
    uint64_t number = 0;
    for (int i = 0; i < SHORT_BYTES && in->end - in->at >= SHORT_BYTES; i++) {
        number |= (uint64_t)(in->at[i] & 0x7f) << (7 * i);
        if (in->at[i] < 0x80) {
            in->at += i + 1;
            return number;
        }
    }
    return cursor_uleb(in);
}

// Columns that this sonde does not know are left unread, and those that the file lacks stay zero.
static void decode_columns(const struct schema *schema, struct cursor *in, struct buffer *rows)
{
    const size_t row_size = schema->row_size;
    const char *end = rows->bytes + rows->size;
    for (uint32_t i = 0; i < schema->column_count && cursor_remaining(in); i++) {
        const struct column column = schema->columns[i];
        bool is_delta = cursor_uleb(in);
        uint64_t value = 0;
        for (char *row = rows->bytes; row < end; row += row_size) {
            uint64_t number = next_number(in);
            value = is_delta ? value + zigzag_decode(number) : number;
            column_set(&column, row, value);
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

static struct error *check_rank(struct parser *parser, const struct rank *rank)
{
    const struct expected_rank *expected = parser->expected;
    struct error *err = NULL;
    if (expected && expected->launch_id && rank->launch_id != expected->launch_id)
        err = error_new("is from another run");
    else if (expected && rank->number != expected->number)
        err = error_new("holds rank %u", rank->number);
    parser->is_unexpected = err != NULL;
    return err;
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
    for (size_t i = 0; kind == ROW_STACK && i < count && !err; i++)
        err = check_depth(parser, (const struct stack *)parser->rows.bytes + i);
    for (size_t i = 0; kind == ROW_RANK && i < count && !err; i++)
        err = check_rank(parser, (const struct rank *)parser->rows.bytes + i);
    return err ? err : importer_add(&parser->importer, kind, parser->rows.bytes, count);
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

struct chunk {
    const void *stored;
    uint64_t stored_size, plain_size;
};

static struct error *take_chunk(struct cursor *in, struct chunk *chunk)
{
    const uint8_t *start = in->at;
    chunk->stored_size = cursor_uleb(in);
    chunk->plain_size = cursor_uleb(in);
    if (MAX(chunk->stored_size, chunk->plain_size) > FORMAT_MAX_CHUNK_BYTES)
        return error_new("a chunk is larger than the limit of %d MiB", FORMAT_MAX_CHUNK_BYTES >> 20);
    chunk->stored = cursor_take(in, chunk->stored_size);
    uint64_t checksum = crc32_z(0, start, (size_t)(in->at - start));
    if (cursor_uint(in, 4) != checksum || in->failed)
        return error_new(in->failed ? "it is cut short" : "a checksum is wrong");
    return NULL;
}

// Any damage but the torn tail of a file that was never finished.
static struct error *find_damage(struct cursor in)
{
    bool is_sealed = cursor_remaining(&in) >= FORMAT_SEAL_BYTES &&
                     memcmp(in.end - FORMAT_SEAL_BYTES, FORMAT_SEAL, FORMAT_SEAL_BYTES) == 0;
    struct error *err = NULL;
    for (struct chunk chunk; cursor_remaining(&in) && !err;)
        err = take_chunk(&in, &chunk);
    if (in.failed && !is_sealed)
        error_free(&err);
    return err;
}

static pthread_key_t zstd_key;

static void free_zstd(void *zstd)
{
    ZSTD_freeDCtx(zstd);
}

static void make_zstd_key(void)
{
    pthread_key_create(&zstd_key, free_zstd);
}

// A new context asks the CPU what it can do, which in a virtual machine costs a tenth of reading a small
// file.
static ZSTD_DCtx *thread_zstd(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_zstd_key);
    if (!pthread_getspecific(zstd_key))
        pthread_setspecific(zstd_key, ZSTD_createDCtx());
    return pthread_getspecific(zstd_key);
}

static struct error *parse_chunk(struct parser *parser, struct cursor *in)
{
    struct chunk chunk = {0};
    struct error *err = take_chunk(in, &chunk);
    if (err)
        return err;
    if (!chunk.plain_size)
        return parse_records(parser, cursor_over(chunk.stored, chunk.stored_size));

    parser->plain_total_bytes += chunk.plain_size;
    if (parser->plain_total_bytes > FORMAT_MAX_FILE_BYTES)
        return error_new("it expands past the limit of %d MiB", FORMAT_MAX_FILE_BYTES >> 20);
    buffer_truncate(&parser->plain, 0);
    char *plain = buffer_extend(&parser->plain, chunk.plain_size);
    ZSTD_DCtx *zstd = thread_zstd();
    if (!zstd || ZSTD_decompressDCtx(zstd, plain, chunk.plain_size, chunk.stored, chunk.stored_size) !=
                     chunk.plain_size)
        return error_new("a chunk does not decompress");
    return parse_records(parser, cursor_over(plain, chunk.plain_size));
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

struct error *profile_parse_expected(struct profile *profile, const char *name, const void *bytes,
                                     size_t size, const struct expected_rank *expected)
{
    struct cursor in = cursor_over(bytes, size);
    struct error *header_error = parse_header(name, &in);
    if (header_error)
        return header_error;

    struct error *damage = expected && expected->has_company ? find_damage(in) : NULL;
    if (damage)
        return error_wrap(damage, "%s is damaged", name);

    AUTO(parser_free) struct parser parser = {importer_new(profile), expected};
    VEC_PUSH(&parser.stack_depths, 0);

    AUTO(error_free) struct error *err = NULL;
    size_t whole_bytes = 0;
    while (cursor_remaining(&in) && !err) {
        whole_bytes = cursor_offset(&in);
        err = parse_chunk(&parser, &in);
    }
    if (err && parser.is_unexpected)
        return error_new("%s %s", name, err->message);
    if (parser.importer.ids[ROW_RANK].count == 1)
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
