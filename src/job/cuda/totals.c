#include "job/cuda/totals.h"

#include "base/hash.h"
#include "job/cuda/devices.h"
#include "job/cuda/tell.h"
#include "profile/rows.h"

#include <string.h>

// Past the first limit, work from a new site is added up without its site.
enum { MOST_SITED_WORKS = 1 << 14, RECENT_SITES = 1 << 14, BATCH_OPERATIONS = 168 };

struct work {
    struct map_key hash; // of all that tells it from the others
    volatile uint64_t *counters;
    uint32_t key;
    bool is_collective;
};

static struct map works;

// Where an operation of some family, name and size came from, the last time that its stack was walked.
static struct recent_site {
    uint64_t hash;
    const struct call_site *site;
} recent_sites[RECENT_SITES];

static struct {
    struct gpu_operation operations[BATCH_OPERATIONS];
    size_t count;
    bool has_lost;
} batch;

static const struct call_site *site_of(const struct operation *operation, uint64_t identity)
{
    const struct origin *origin = &operation->launch.origin;
    if (!origin->family)
        return origin->site;
    const struct cupti_kernel *kernel = operation->kernel;
    uint64_t size = kernel ? hash_bytes(kernel->grid, sizeof kernel->grid) : operation->copy->bytes;
    uint64_t hash = hash_mix(hash_mix(identity, size), origin->family);
    struct recent_site *recent = &recent_sites[hash % RECENT_SITES];
    if (!origin->is_guess)
        *recent = (struct recent_site){hash, origin->site};
    return recent->hash == hash ? recent->site : origin->site;
}

static struct work *add_work(const struct operation *operation, uint64_t hash, const struct call_site *site,
                             uint32_t region)
{
    struct tally_request request = {.kind = TALLY_GPU_WORK,
                                    .region = region,
                                    .key = works.count + 1,
                                    .name = operation->name,
                                    .forms = WORK_FORMS,
                                    .frames = site ? site->frames : NULL,
                                    .frame_count = site ? site->frame_count : 0,
                                    .is_totals_only = true};
    volatile uint64_t *counters = probe_agent->tally(&request);
    struct work *work = counters ? map_upsert(&works, sizeof *work, hash, 0) : NULL;
    if (!work)
        return NULL;
    work->counters = counters;
    work->key = (uint32_t)request.key;
    work->is_collective = gpu_collective_in(operation->name) != NULL;
    work->counters[WORK_KIND] = operation->kind;
    work->counters[WORK_HOST_MEMORY] = operation->host_memory;
    return work;
}

static struct work *work_of(const struct operation *operation)
{
    uint64_t identity = hash_mix(hash_bytes(operation->name, strlen(operation->name)),
                                 operation->kind << 8 | operation->host_memory);
    const struct call_site *site = site_of(operation, identity);
    uint32_t region = operation->launch.region;
    uint64_t hash = hash_mix(hash_mix(identity, (uint64_t)site), region) | 1;
    struct work *work = map_find(&works, sizeof *work, hash, 0);
    if (!work && works.count >= MOST_SITED_WORKS) {
        site = NULL;
        region = 0;
        hash = hash_mix(identity, 0) | 1;
        work = map_find(&works, sizeof *work, hash, 0);
    }
    return work ? work : add_work(operation, hash, site, region);
}

static void describe_launch(volatile uint64_t *counters, const struct cupti_kernel *kernel)
{
    for (int axis = 0; axis < 3; axis++) {
        counters[WORK_GRID_X + axis] = kernel->grid[axis];
        counters[WORK_BLOCK_X + axis] = kernel->block[axis];
    }
    counters[WORK_REGISTERS] = kernel->registers;
    counters[WORK_STATIC_SHARED_BYTES] = kernel->static_shared_bytes;
    counters[WORK_DYNAMIC_SHARED_BYTES] = kernel->dynamic_shared_bytes;
    double occupancy = device_occupancy(kernel->device, kernel);
    counters[WORK_OCCUPANCY_PPM] = occupancy < 0 ? 0 : (uint64_t)(occupancy * 1e6 + 1.5);
}

void totals_charge(const struct charge *charge)
{
    volatile uint64_t *counters = charge->counters;
    counters[WORK_CALLS]++;
    counters[WORK_GUESSED] += charge->is_guess;
    if (!charge->span.end_ns) {
        counters[WORK_UNTIMED]++;
        return;
    }
    counters[WORK_TIME_NS] += charge->span.end_ns - charge->span.start_ns;
    counters[WORK_BYTES] += charge->bytes;
    batch.operations[batch.count++] = charge->span;
    if (batch.count == BATCH_OPERATIONS)
        totals_send();
}

bool totals_add(const struct operation *operation, int64_t offset_ns, struct charge *charge)
{
    const struct work *work = work_of(operation);
    if (!work)
        return false;
    uint64_t time_ns = operation->end_ns - operation->start_ns;
    if (time_ns >= work->counters[WORK_LONGEST_NS]) {
        work->counters[WORK_LONGEST_NS] = time_ns;
        if (operation->kernel)
            describe_launch(work->counters, operation->kernel);
    }
    uint64_t shift_ns = operation->end_ns ? (uint64_t)offset_ns : 0;
    *charge = (struct charge){work->counters,
                              {operation->start_ns + shift_ns, operation->end_ns + shift_ns, work->key,
                               operation->device & 0xff, operation->stream & 0xffffff},
                              operation->copy ? operation->copy->bytes : 0,
                              operation->launch.origin.is_guess,
                              work->is_collective};
    totals_charge(charge);
    return true;
}

void totals_send(void)
{
    if (!batch.count)
        return;
    if (!tell(GPU_MESSAGE_OPERATIONS, 0, batch.operations, batch.count * sizeof batch.operations[0])) {
        batch.has_lost = true;
    } else if (batch.has_lost) {
        batch.has_lost = false;
        probe_note("Some of the GPU's timeline, which counts as idle time", NULL,
                   "work came faster than it could be collected; the totals are whole");
    }
    batch.count = 0;
}
