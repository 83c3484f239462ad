#include "record/symbols/dwarf/inflated.h"

#include "core/alloc.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zstd.h>

enum { METHOD_ZLIB = 1, METHOD_ZSTD = 2 };

// To return to a block costs a state of 40 KB, and 1 ms. A small section is not worth unpacking twice.
enum { BLOCK_BYTES = 512 << 10, BLOCKS_ALWAYS_KEPT = 8 };

static size_t block_size(const struct inflated *inflated, size_t block)
{
    return MIN((size_t)BLOCK_BYTES, inflated->size - block * BLOCK_BYTES);
}

static uint8_t *block_bytes(const struct inflated *inflated, size_t block)
{
    return inflated->bytes + block * BLOCK_BYTES;
}

static bool allow(uint8_t *bytes, size_t size)
{
    return mprotect(bytes, size, PROT_READ | PROT_WRITE) == 0;
}

static void drop_block(struct inflated *inflated, size_t block)
{
    madvise(block_bytes(inflated, block), BLOCK_BYTES, MADV_DONTNEED);
    mprotect(block_bytes(inflated, block), BLOCK_BYTES, PROT_NONE);
}

// Returns the state at the block's end, or null.
static z_stream *inflate_block(const struct inflated *inflated, size_t block)
{
    z_stream *stream = alloc_zeroed(1, sizeof *stream);
    if (inflateCopy(stream, inflated->starts.items[block]) != Z_OK) {
        free(stream);
        return NULL;
    }
    stream->avail_in = (uInt)MIN(cursor_remaining(&inflated->packed) - stream->total_in, UINT_MAX);
    stream->next_out = block_bytes(inflated, block);
    stream->avail_out = (uInt)block_size(inflated, block);
    inflate(stream, Z_SYNC_FLUSH);
    return stream;
}

static void stream_free(z_stream *stream)
{
    inflateEnd(stream);
    free(stream);
}

static bool fill_block(struct inflated *inflated, size_t block)
{
    if (!allow(block_bytes(inflated, block), block_size(inflated, block)))
        return false;
    z_stream *end = inflate_block(inflated, block);
    if (!end)
        return false;
    if (block + 1 == inflated->starts.count)
        VEC_PUSH(&inflated->starts, end);
    else
        stream_free(end);
    return true;
}

// A stream is read from its start, and libdw looks at each unit's header on the way to the one that it wants.
// So a block that is met for the first time is kept only for a while, and one that is wanted again for good.
static bool advance(struct inflated *inflated)
{
    size_t next = inflated->starts.count - 1;
    if (next >= BLOCKS_ALWAYS_KEPT + 2)
        drop_block(inflated, next - 2);
    if (!fill_block(inflated, next))
        return false;
    bool is_cut_short = inflated->starts.items[next + 1]->avail_out;
    return !is_cut_short || allow(block_bytes(inflated, next), inflated->size - next * BLOCK_BYTES);
}

bool inflated_mend(struct inflated *inflated, const void *address)
{
    size_t offset = (uintptr_t)address - (uintptr_t)inflated->bytes, block = offset / BLOCK_BYTES;
    if (offset >= inflated->size || !inflated->starts.count)
        return false;
    return block + 1 < inflated->starts.count ? fill_block(inflated, block) : advance(inflated);
}

static bool open_zlib(struct inflated *inflated)
{
    z_stream *stream = alloc_zeroed(1, sizeof *stream);
    stream->next_in = (Bytef *)inflated->packed.at;
    VEC_PUSH(&inflated->starts, stream);
    return inflateInit(stream) == Z_OK;
}

// zstd cannot save its state, so it is unpacked at once.
static bool open_zstd(struct inflated *inflated)
{
    return allow(inflated->bytes, inflated->size) &&
           ZSTD_decompress(inflated->bytes, inflated->size, inflated->packed.at,
                           cursor_remaining(&inflated->packed)) == inflated->size;
}

bool inflated_open(uint32_t method, struct cursor packed, uint64_t size, struct inflated *inflated)
{
    void *bytes = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    *inflated = (struct inflated){bytes, size, packed};
    if (method == METHOD_ZLIB ? open_zlib(inflated) : method == METHOD_ZSTD && open_zstd(inflated))
        return true;
    inflated_close(inflated);
    return false;
}

void inflated_close(struct inflated *inflated)
{
    for (size_t i = 0; i < inflated->starts.count; i++)
        stream_free(inflated->starts.items[i]);
    vec_free(&inflated->starts);
    munmap(inflated->bytes, inflated->size);
    *inflated = (struct inflated){0};
}
