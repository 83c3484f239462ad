#include "job/nvtx/nccl.h"

#include "channel/gpu.h"
#include "job/probe/call_sites.h"
#include "job/probe/link.h"
#include "profile/rows.h"

#include <stdatomic.h>

static const char *const functions[] = {
    "ncclAllReduce", "ncclAllGather", "ncclReduceScatter", "ncclBroadcast", "ncclReduce",
    "ncclAlltoAll",  "ncclGather",    "ncclScatter",       "ncclSend",      "ncclRecv"};

// Which word of a payload is the size, plus 1; 0 if that is unknown.
static atomic_size_t size_word;

// From 2.25 on the communicator comes before the size: see NCCL's src/include/nvtx_payload_schemas.h.
void nccl_learn_schema(const struct nvtx_schema *schema)
{
    for (size_t i = 0; schema && i < MIN(schema->entry_count, 2); i++)
        if (schema->entries[i].name && strcmp(schema->entries[i].name, "Message size [bytes]") == 0)
            size_word = i + 1;
}

static uint64_t bytes_of(const struct nvtx_event *event)
{
    const struct nvtx_payload *payload = event->payload_type == NVTX_HAS_SCHEMA ? event->payload : NULL;
    size_t word = size_word;
    if (payload && word && payload->size >= word * sizeof(uint64_t))
        return ((const uint64_t *)payload->data)[word - 1];
    static atomic_bool has_told;
    if (!atomic_exchange(&has_told, true))
        probe_note("The bytes of NCCL's calls", "update sonde",
                   "this NCCL reports them in an unknown format");
    return 0;
}

void nccl_count(const char *function, const struct nvtx_event *event)
{
    static __thread struct call_site_finder finder;
    static __thread struct map tallies;
    struct call_tally {
        struct map_key key; // the region and the function, and the site
        volatile uint64_t *counters;
    };
    size_t index = 0;
    while (index < COUNT_OF(functions) && strcmp(function, functions[index]) != 0)
        index++;
    if (index == COUNT_OF(functions) || !(probe_agent || probe_connect(PROBE_API_WHOLE)))
        return;
    const struct call_site *site = call_site_find(&finder).site;
    uint32_t region = probe_agent->region();
    struct call_tally *tally =
        map_upsert(&tallies, sizeof *tally, (region + 1ULL) * COUNT_OF(functions) + index, (uint64_t)site);
    if (tally && !tally->counters)
        tally->counters =
            probe_agent->tally(&(struct tally_request){.kind = TALLY_NCCL_CALL,
                                                       .region = region,
                                                       .name = function,
                                                       .forms = NCCL_FORMS,
                                                       .frames = site ? site->frames : NULL,
                                                       .frame_count = site ? site->frame_count : 0});
    if (!tally || !tally->counters)
        return;
    tally->counters[NCCL_CALLS]++;
    tally->counters[NCCL_BYTES] += bytes_of(event);
}
