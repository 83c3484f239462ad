#include "channel/reader.h"

#include "base/clock.h"
#include "core/alloc.h"

#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

// Address space, of which only the blocks in use are memory. Each live thread holds one, and a busy core
// fills about ten a second.
enum { USUAL_BLOCKS = 4096, BLOCKS_PER_CORE = 96 };

// A record from further ahead has a clock of its own, or is damaged: waiting for it would block its writer.
#define MOST_AHEAD_NS (60 * NS_PER_S)

struct drained_record {
    uint64_t time_ns;
    size_t offset; // in `copies`
    const void *live;
    uint32_t image;
};

// The more ranks a host has, the fewer cores each can keep busy. The collector maps the channels of them
// all, so under a limit on address space the later ones get less.
static uint32_t wanted_blocks(uint32_t others)
{
    enum { RANKS_AT_FULL_SIZE = 16 };
    uint64_t cores = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) / (others + 1) + 1;
    struct rlimit room = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &room);
    return (uint32_t)MIN(MAX(USUAL_BLOCKS, cores * BLOCKS_PER_CORE),
                         channel_blocks_within(room.rlim_cur / (others / RANKS_AT_FULL_SIZE + 1)));
}

struct error *channel_create(const struct channel_settings *settings, uint32_t others,
                             struct channel_reader *reader)
{
    *reader = (struct channel_reader){.settings = *settings};
    size_t size = 0;
    int segment = -1;
    for (uint32_t blocks = wanted_blocks(others); segment < 0 && blocks >= CHANNEL_MIN_BLOCKS; blocks /= 4) {
        size = (size_t)(CHANNEL_HEADER_BLOCKS + blocks) * CHANNEL_BLOCK_BYTES;
        segment = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    }
    if (segment < 0)
        return error_from_errno("no shared memory is available");
    void *memory = shmat(segment, NULL, 0);
    struct error *err = (intptr_t)memory == -1 ? error_from_errno("shared memory cannot be attached") : NULL;
    shmctl(segment, IPC_RMID, NULL);
    if (err)
        return err;

    if (getrandom(&reader->nonce, sizeof reader->nonce, GRND_NONBLOCK) < 0)
        reader->nonce = clock_ns(CLOCK_REALTIME);
    reader->segment = (uint64_t)segment;
    reader->channel = channel_over(memory, size);
    reader->channel.header->nonce = reader->nonce;
    reader->channel.header->version = CHANNEL_VERSION;
    reader->channel.header->settings = *settings;
    return NULL;
}

char *channel_address_text(const struct channel_reader *reader)
{
    return text_format("%jx:%jx", (uintmax_t)reader->segment, (uintmax_t)reader->nonce);
}

void channel_close(struct channel_reader *reader)
{
    if (reader->channel.header) {
        reader->channel.header->is_closed = 1;
        shmdt(reader->channel.header);
    }
    reader->channel = (struct channel){0};
    vec_free(&reader->consumed);
    buffer_free(&reader->copies);
    vec_free(&reader->drained);
}

static void free_block(struct channel_reader *reader, uint32_t index)
{
    reader->consumed.items[index] = 0;
    atomic_store_explicit(&reader->channel.blocks[index].filled, 0, memory_order_relaxed);
    atomic_store_explicit(&reader->channel.blocks[index].owner, 0, memory_order_relaxed);
    atomic_store_explicit(&reader->channel.header->owners[index], 0, memory_order_release);
}

// Copies the block's new records, and returns how many of its bytes are done with.
static uint32_t copy_records(struct channel_reader *reader, uint32_t image, const uint8_t *bytes,
                             uint32_t size, uint64_t now_ns)
{
    size_t start = reader->copies.size;
    buffer_append(&reader->copies, bytes, size);
    for (uint32_t done = 0; done < size;) {
        struct record *record = (struct record *)(reader->copies.bytes + start + done);
        if (size - done < sizeof *record || record->size < sizeof *record || record->size > size - done) {
            reader->damaged_blocks++;
            break;
        }
        if (record->time_ns > now_ns && record->time_ns - now_ns < MOST_AHEAD_NS)
            return done;
        record->time_ns = MIN(record->time_ns, now_ns);
        VEC_PUSH(&reader->drained,
                 (struct drained_record){record->time_ns, start + done, bytes + done, image});
        done += (record->size + 7U) & ~7U;
    }
    return size;
}

static void drain_block(struct channel_reader *reader, uint32_t index, uint32_t image, uint64_t now_ns)
{
    struct channel_block *block = &reader->channel.blocks[index];
    uint32_t state = atomic_load_explicit(&block->filled, memory_order_acquire);
    uint32_t filled = state & ~(uint32_t)BLOCK_SEALED, *consumed = &reader->consumed.items[index];
    if (filled > sizeof block->bytes || filled % 8 || filled < *consumed) {
        reader->damaged_blocks++;
        free_block(reader, index);
        return;
    }
    if (filled > *consumed)
        *consumed += copy_records(reader, image, block->bytes + *consumed, filled - *consumed, now_ns);
    if (state & BLOCK_SEALED && *consumed == filled)
        free_block(reader, index);
}

static int by_time(const void *left, const void *right)
{
    const struct drained_record *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->offset, b->offset);
}

void channel_drain(struct channel_reader *reader, uint64_t now_ns, record_handler *handle, void *context)
{
    struct channel_header *header = reader->channel.header;
    if (!header)
        return;
    uint32_t used = atomic_load(&header->blocks_used);
    while (reader->consumed.count < MIN(used, reader->channel.block_count))
        VEC_PUSH(&reader->consumed, 0);

    buffer_truncate(&reader->copies, 0);
    reader->drained.count = 0;
    for (uint32_t i = 0; i < reader->consumed.count; i++) {
        uint32_t image = atomic_load_explicit(&header->owners[i], memory_order_acquire);
        if (image)
            drain_block(reader, i, image, now_ns);
    }
    VEC_SORT(&reader->drained, by_time);
    VEC_EACH (drained, &reader->drained)
        handle(context, drained->image, (const struct record *)(reader->copies.bytes + drained->offset),
               drained->live);
}

void channel_reclaim(struct channel_reader *reader, bool (*is_gone)(void *context, uint32_t image),
                     void *context)
{
    for (uint32_t i = 0; i < reader->consumed.count; i++) {
        // A block with nothing read from it may be that of an image that has yet to introduce itself.
        uint32_t image = atomic_load_explicit(&reader->channel.header->owners[i], memory_order_relaxed);
        if (!image || !reader->consumed.items[i] || !is_gone(context, image))
            continue;
        const struct tally_record *first = (const struct tally_record *)reader->channel.blocks[i].bytes;
        if (first->record.type == RECORD_TALLY) {
            reader->channel.header->tally_blocks--;
            reader->channel.header->tally_kinds[first->kind % CHANNEL_TALLY_KINDS].blocks--;
        }
        free_block(reader, i);
    }
}
