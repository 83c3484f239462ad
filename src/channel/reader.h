// The collector's side of the channel. It trusts nothing in the shared memory.
#pragma once

#include "channel/channel.h"
#include "channel/records.h"
#include "core/buffer.h"
#include "core/error.h"
#include "core/vec.h"

struct channel_reader {
    struct channel channel;
    struct channel_settings settings;
    uint64_t segment, nonce;
    uint64_t damaged_blocks;
    VEC(uint32_t) consumed; // bytes of each block
    struct buffer copies;   // of the records in hand, which the job cannot change under us
    VEC(struct drained_record) drained;
};

// Makes a channel with no name, which goes when its last user does, however they end.
// `others` is how many the caller has made for other ranks of the host.
struct error *channel_create(const struct channel_settings *settings, uint32_t others,
                             struct channel_reader *reader);

// The value of CHANNEL_VARIABLE.
char *channel_address_text(const struct channel_reader *reader);

// Tells the agents to stop, and lets go of the channel. The reader is then one that has none.
void channel_close(struct channel_reader *reader);

// `record` is as large as it says, at least a header, and aligned. Its time is no later than the drain's.
// It is a copy: `live` is the one in the channel, which is of use only for a tally.
typedef void record_handler(void *context, uint32_t image, const struct record *record, const void *live);

// Hands over the records that were stamped up to `now_ns`, in order of time.
void channel_drain(struct channel_reader *reader, uint64_t now_ns, record_handler *handle, void *context);

// Takes back the blocks of images that are gone. Call it after a drain.
void channel_reclaim(struct channel_reader *reader, bool (*is_gone)(void *context, uint32_t image),
                     void *context);
