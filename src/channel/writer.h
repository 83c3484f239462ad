// The job's side of the channel. It is safe in a signal handler, but a writer serves one caller at a time.
#pragma once

#include "channel/channel.h"
#include "channel/records.h"

struct channel_address {
    uint64_t segment, nonce;
};

// False if the text is not a value of CHANNEL_VARIABLE.
bool channel_parse_address(const char *text, struct channel_address *address);

// Zero, or a negative errno.
int channel_attach(const struct channel_address *address, struct channel *channel);

// Unmaps the blocks that nobody has ever claimed, but for `spare_count` of them. Writers may be at work.
void channel_narrow(struct channel *channel, uint32_t spare_count, uint64_t page_bytes);

// Whether the caller's pids are sure to mean the same to the collector. `parent_pid` is that of the image it
// was forked from, if that was sure of the same; otherwise 0.
bool channel_shares_pids(const struct channel_address *address, const struct channel_settings *settings,
                         uint32_t parent_pid);

struct channel_writer {
    struct channel_block *block;
    uint32_t filled;
};

// Room for a record, with its type and size set; null if the channel is full.
void *channel_reserve(const struct channel *channel, struct channel_writer *writer, uint32_t image,
                      enum record_type type, size_t size);

// The same for a tally, with its kind set. It stays where it is until the image ends, so the writer serves
// nothing else. Null if its kind has used up its quota, which the collector is told.
struct tally_record *channel_reserve_tally(const struct channel *channel, struct channel_writer *writer,
                                           uint32_t image, uint32_t kind, size_t size);

// Publishes the record that was reserved last.
static inline void channel_commit(struct channel_writer *writer, struct record *record, uint32_t tid,
                                  uint64_t time_ns)
{
    record->tid = tid;
    record->time_ns = time_ns;
    writer->filled += (record->size + 7U) & ~7U;
    atomic_store_explicit(&writer->block->filled, writer->filled, memory_order_release);
}

// Gives the writer's block back.
void channel_seal(struct channel_writer *writer, uint32_t image);
