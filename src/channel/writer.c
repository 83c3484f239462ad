#include "channel/writer.h"

#include "base/syscall.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>

static const char *parse_hex(const char *text, char terminator, uint64_t *value)
{
    for (*value = 0; text && *text != terminator; text++) {
        bool is_digit = *text >= '0' && *text <= '9';
        if (!is_digit && (*text < 'a' || *text > 'f'))
            return NULL;
        *value = *value << 4 | (uint64_t)(is_digit ? *text - '0' : *text - 'a' + 10);
    }
    return text ? text + 1 : NULL;
}

bool channel_parse_address(const char *text, struct channel_address *address)
{
    text = parse_hex(text, ':', &address->segment);
    return parse_hex(text, 0, &address->nonce) != NULL;
}

int channel_attach(const struct channel_address *address, struct channel *channel)
{
    struct shmid_ds status = {0};
    long rc = SYSCALL(shmctl, address->segment, IPC_STAT, &status);
    if (rc < 0)
        return (int)rc;
    if (status.shm_segsz <= (size_t)CHANNEL_HEADER_BLOCKS * CHANNEL_BLOCK_BYTES ||
        !(status.shm_perm.mode & SHM_DEST))
        return -ESTALE;
    long memory = SYSCALL(shmat, address->segment, 0, 0);
    if (syscall_failed(memory))
        return (int)memory;

    const struct channel_header *header = (const struct channel_header *)memory;
    if (header->nonce != address->nonce || header->version != CHANNEL_VERSION || header->is_closed) {
        SYSCALL(shmdt, memory);
        return -ESTALE;
    }
    SYSCALL(madvise, memory, status.shm_segsz, MADV_DONTDUMP);
    *channel = channel_over((void *)memory, status.shm_segsz);
    return 0;
}

void channel_narrow(struct channel *channel, uint32_t spare_count, uint64_t page_bytes)
{
    uint32_t before = channel->block_count;
    uint64_t count = (uint64_t)channel->header->blocks_used + spare_count;
    if (count >= before || !atomic_compare_exchange_strong(&channel->block_count, &before, (uint32_t)count))
        return;
    // A writer that has yet to see the new count has raised `blocks_used` by now.
    uint32_t used = channel->header->blocks_used;
    uint64_t start = (uint64_t)(channel->blocks + MAX(count, used)),
             end = (uint64_t)(channel->blocks + before);
    start = (start + page_bytes - 1) & -page_bytes;
    if (start < end)
        SYSCALL(munmap, start, end - start);
}

// The kernel gives the creator's pid as the caller would know it (ipc/shm.c, shmctl_stat). A child that has
// left our IPC namespace or changed its user cannot ask. But its parent's pid is 0 if the two are in
// different pid namespaces (getppid(2)).
bool channel_shares_pids(const struct channel_address *address, const struct channel_settings *settings,
                         uint32_t parent_pid)
{
    struct shmid_ds status = {0};
    if (SYSCALL(shmctl, address->segment, IPC_STAT, &status) == 0)
        return (uint32_t)status.shm_cpid == settings->creator_pid;
    return parent_pid && SYSCALL(getppid) == parent_pid;
}

// The lowest that is free, so that few pages are ever touched.
static struct channel_block *claim_block(const struct channel *channel, uint32_t image)
{
    struct channel_header *header = channel->header;
    for (uint32_t i = 0; i < channel->block_count; i++) {
        uint32_t none = 0;
        if (atomic_load_explicit(&header->owners[i], memory_order_relaxed) ||
            !atomic_compare_exchange_strong(&header->owners[i], &none, image))
            continue;
        uint32_t used = atomic_load(&header->blocks_used);
        while (used <= i && !atomic_compare_exchange_weak(&header->blocks_used, &used, i + 1))
            continue;
        if (i >= channel->block_count) { // see channel_narrow
            header->owners[i] = 0;
            break;
        }
        atomic_store_explicit(&channel->blocks[i].owner, image, memory_order_relaxed);
        return &channel->blocks[i];
    }
    return NULL;
}

// The collector takes back the blocks of an image that it believes gone.
static bool holds_block(const struct channel_writer *writer, uint32_t image)
{
    return writer->block && atomic_load_explicit(&writer->block->owner, memory_order_relaxed) == image;
}

void channel_seal(struct channel_writer *writer, uint32_t image)
{
    if (holds_block(writer, image))
        atomic_store_explicit(&writer->block->filled, writer->filled | BLOCK_SEALED, memory_order_release);
    *writer = (struct channel_writer){0};
}

EACH_SAMPLE void *channel_reserve(const struct channel *channel, struct channel_writer *writer,
                                  uint32_t image, enum record_type type, size_t size)
{
    if (size > sizeof writer->block->bytes)
        return NULL;
    if (!holds_block(writer, image) || writer->filled + size > sizeof writer->block->bytes) {
        channel_seal(writer, image);
        writer->block = claim_block(channel, image);
        if (!writer->block)
            return NULL;
    }
    struct record *record = (struct record *)(writer->block->bytes + writer->filled);
    record->type = (uint16_t)type;
    record->size = (uint16_t)size;
    return record;
}

// Tallies may take half of the channel. One kind may hold up to twice what is still free of that half: so
// the first kind that grows without end stops at 2/3 of it, the second at 2/9, and room is left for the rest.
static bool has_quota(const struct channel *channel, uint32_t kind)
{
    uint32_t room = channel->block_count / 2, taken = channel->header->tally_blocks;
    return taken < room && channel->header->tally_kinds[kind].blocks < 2 * (room - taken);
}

struct tally_record *channel_reserve_tally(const struct channel *channel, struct channel_writer *writer,
                                           uint32_t image, uint32_t kind, size_t size)
{
    struct channel_header *header = channel->header;
    kind %= CHANNEL_TALLY_KINDS;
    struct tally_record *record = NULL;
    // A kind that is past its quota may not fill a block that another kind has paid for.
    if (has_quota(channel, kind) && size <= sizeof writer->block->bytes) {
        if (writer->filled + size > sizeof writer->block->bytes)
            *writer = (struct channel_writer){0}; // and the block stays unsealed
        record = channel_reserve(channel, writer, image, RECORD_TALLY, size);
    }
    if (!record) {
        header->tally_kinds[kind].was_refused = 1;
        return NULL;
    }
    if (!writer->filled) {
        header->tally_blocks++;
        header->tally_kinds[kind].blocks++;
    }
    record->kind = (uint16_t)kind;
    return record;
}
