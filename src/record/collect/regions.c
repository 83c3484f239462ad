#include "record/collect/regions.h"

#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "unwind/memory.h"

struct known_region {
    uint32_t id, row;
};

void regions_open(struct live_process *process)
{
    process->regions = TABLE_OF(struct known_region, row);
}

static void remember(struct live_process *process, struct known_region region)
{
    *(struct known_region *)table_upsert(&process->regions, &region.id, NULL) = region;
}

void regions_inherit(struct live_process *process, const struct live_process *parent)
{
    TABLE_EACH (const struct known_region, region, &parent->regions)
        remember(process, *region);
}

uint32_t regions_define(struct live_process *process, uint32_t id, const struct region *region)
{
    uint32_t row = profile_define(process->job->recording.profile, ROW_REGION, region);
    remember(process, (struct known_region){id, row});
    return row;
}

uint32_t regions_row(const struct live_process *process, uint32_t id)
{
    const struct known_region *region = id ? table_find(&process->regions, &id) : NULL;
    return region ? region->row : 0;
}

uint32_t regions_look(const struct live_thread *thread)
{
    uint32_t id = 0;
    struct memory_source memory = memory_of_thread(thread->tid);
    if (thread->region_address)
        memory.fetch(memory.context, thread->region_address, &id, sizeof id);
    return regions_row(thread->process, id);
}
