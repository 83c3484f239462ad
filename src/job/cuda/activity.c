#include "job/cuda/activity.h"

#include "base/clock.h"
#include "job/cuda/log.h"
#include "job/cuda/skipped.h"
#include "job/cuda/tell.h"
#include "job/cuda/totals.h"
#include "job/cuda/windows.h"

#include <pthread.h>
#include <stdlib.h>

// CUPTI keeps a buffer until all the work in it has ended, which for a busy device is not before it is full.
// So buffers are sized to fill in a moment, and a job that is killed loses little.
enum { LEAST_BUFFER_BYTES = 2 << 10, MOST_BUFFER_BYTES = 512 << 10 };
#define FILLING_NS (20 * NS_PER_MS)

// For which skipped launches wait for the traced ones before them.
#define PATIENCE_NS NS_PER_S

static const enum cupti_kind kinds[] = {CUPTI_KERNEL, CUPTI_COPY, CUPTI_PEER_COPY, CUPTI_MEMSET,
                                        CUPTI_OVERHEAD};
static const struct cupti *cupti;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int lent_buffers;

static const char *const directions[CUPTI_DIRECTIONS] = {
    "unknown",
    [CUPTI_HOST_TO_DEVICE] = "host to device",
    [CUPTI_DEVICE_TO_HOST] = "device to host",
    [CUPTI_HOST_TO_ARRAY] = "host to device",
    [CUPTI_ARRAY_TO_HOST] = "device to host",
    [CUPTI_ARRAY_TO_ARRAY] = "device to device",
    [CUPTI_ARRAY_TO_DEVICE] = "device to device",
    [CUPTI_DEVICE_TO_ARRAY] = "device to device",
    [CUPTI_DEVICE_TO_DEVICE] = "device to device",
    [CUPTI_HOST_TO_HOST] = "host to host",
    [CUPTI_PEER_TO_PEER] = "peer to peer",
};

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    static _Atomic uint64_t given_ns, given_bytes;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), took_ns = since(given_ns, now_ns) + 1;
    uint64_t bytes = MIN(given_bytes * FILLING_NS / took_ns, 2 * given_bytes) & ~(uint64_t)63;
    *size = MIN(MAX(bytes, LEAST_BUFFER_BYTES), MOST_BUFFER_BYTES);
    given_bytes = *size;
    *buffer = malloc(*size);
    *most_records = 0;
    given_ns = now_ns;
    lent_buffers += *buffer != NULL;
}

static enum gpu_host_memory host_memory_of(const struct cupti_copy *copy)
{
    uint32_t kinds_used = 1U << (copy->source_memory & 31) | 1U << (copy->target_memory & 31);
    return kinds_used & 1U << CUPTI_PAGEABLE                                 ? HOST_MEMORY_PAGEABLE
           : kinds_used & 1U << CUPTI_PINNED                                 ? HOST_MEMORY_PINNED
           : kinds_used & (1U << CUPTI_MANAGED | 1U << CUPTI_MANAGED_STATIC) ? HOST_MEMORY_MANAGED
                                                                             : HOST_MEMORY_NONE;
}

static struct operation read_kernel(const struct cupti_kernel *kernel)
{
    return (struct operation){GPU_KERNEL,       kernel->name ? kernel->name : "[unnamed kernel]",
                              kernel->start_ns, kernel->end_ns,
                              kernel->device,   kernel->context,
                              kernel->stream,   calls_recall(kernel->correlation),
                              .kernel = kernel};
}

static struct operation read_copy(const struct cupti_copy *copy)
{
    uint32_t correlation = copy->kind == CUPTI_PEER_COPY ? ((const struct cupti_peer_copy *)copy)->correlation
                                                         : copy->correlation;
    struct operation operation = {GPU_MEMSET,   "memset",      copy->start_ns, copy->end_ns,
                                  copy->device, copy->context, copy->stream,   calls_recall(correlation),
                                  .copy = copy};
    if (copy->kind != CUPTI_MEMSET) {
        operation.kind = GPU_COPY;
        operation.name = directions[copy->direction < CUPTI_DIRECTIONS ? copy->direction : 0];
        operation.host_memory = host_memory_of(copy);
    }
    return operation;
}

static void read_overhead(const struct cupti_overhead *overhead)
{
    if (overhead->cause != CUPTI_QUEUE_WAS_FULL)
        return;
    free(overhead->details);
    if (probe_agent && overhead->start_ns)
        calls_count_held(overhead->correlation, since(overhead->start_ns, overhead->end_ns));
}

static void read_migration(const struct cupti_migration *migration, int64_t offset_ns)
{
    bool is_inward = migration->direction == CUPTI_MIGRATED_TO_DEVICE;
    struct operation operation = {GPU_COPY,
                                  is_inward ? "migrated to device" : "migrated to host",
                                  migration->start_ns,
                                  MAX(migration->start_ns, migration->end_ns),
                                  is_inward ? migration->target : migration->source,
                                  .copy = &(struct cupti_copy){.bytes = migration->bytes},
                                  .host_memory = HOST_MEMORY_MANAGED};
    struct charge charge;
    totals_add(&operation, offset_ns, &charge);
}

static void count_operation(const struct operation *operation, int64_t offset_ns)
{
    const struct launch *launch = &operation->launch;
    struct charge charge;
    if (!launch->time_ns)
        windows_notice_stray();
    skipped_replay(launch->time_ns);
    if (!launch->is_skipped && totals_add(operation, offset_ns, &charge))
        skipped_learn(launch, &charge);
}

static void read_record(const uint32_t *kind, int64_t offset_ns)
{
    struct operation operation;
    if (*kind == CUPTI_KERNEL)
        operation = read_kernel((const struct cupti_kernel *)kind);
    else if (*kind == CUPTI_COPY || *kind == CUPTI_PEER_COPY || *kind == CUPTI_MEMSET)
        operation = read_copy((const struct cupti_copy *)kind);
    else
        return;
    if (!operation.start_ns || operation.end_ns < operation.start_ns)
        operation.start_ns = operation.end_ns = 0;
    if (probe_agent)
        count_operation(&operation, offset_ns);
    if (log_is_wanted)
        log_add(&operation);
}

// The offset is kept unless CUPTI's clock has been set, so that one buffer's times fit those of the next.
static int64_t clock_offset_ns(void)
{
    static int64_t offset_ns;
    uint64_t before_ns = clock_ns(CLOCK_MONOTONIC), theirs_ns = 0;
    cupti->now_ns(&theirs_ns);
    uint64_t doubt_ns = clock_ns(CLOCK_MONOTONIC) - before_ns + 20 * NS_PER_US;
    int64_t measured_ns = (int64_t)(before_ns - theirs_ns);
    if ((uint64_t)llabs(measured_ns - offset_ns) > doubt_ns)
        offset_ns = measured_ns;
    return offset_ns;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled)
{
    (void)size;
    pthread_mutex_lock(&lock);
    int64_t offset_ns = clock_offset_ns();
    for (const uint32_t *record = NULL; filled && cupti->next_record(buffer, filled, &record) == 0;) {
        if (*record == CUPTI_OVERHEAD)
            read_overhead((const struct cupti_overhead *)record);
        else if (*record == CUPTI_MIGRATION)
            read_migration((const struct cupti_migration *)record, offset_ns);
        else
            read_record(record, offset_ns);
    }
    totals_send();
    log_flush();
    size_t dropped = 0;
    if (cupti->take_dropped(context, stream, &dropped) == 0 && dropped)
        probe_note("Some GPU kernels and copies", NULL, "CUPTI had no room for their records");
    lent_buffers -= buffer != NULL;
    pthread_mutex_unlock(&lock);
    free(buffer);
}

int activity_prepare(const struct cupti *functions)
{
    cupti = functions;
    lent_buffers = 0;
    return cupti->offer_buffers(give_buffer, take_buffer);
}

int activity_switch(bool is_on)
{
    int error = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        int result = (is_on ? cupti->enable : cupti->disable)(kinds[i]);
        error = error ? error : result;
    }
    return error;
}

bool activity_count_migrations(void)
{
    static const struct cupti_migration_choice choices[] = {
        {CUPTI_ON_ALL_DEVICES, CUPTI_MIGRATED_TO_DEVICE, .is_on = true},
        {CUPTI_ON_ALL_DEVICES, CUPTI_MIGRATED_TO_HOST, .is_on = true},
    };
    return cupti->choose_migrations && cupti->choose_migrations(choices, COUNT_OF(choices)) == 0 &&
           cupti->enable(CUPTI_MIGRATION) == 0;
}

bool activity_is_settled(void)
{
    return lent_buffers <= 0;
}

void activity_replay(bool is_last)
{
    pthread_mutex_lock(&lock);
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    skipped_replay(is_last || activity_is_settled() ? now_ns : since(PATIENCE_NS, now_ns));
    totals_send();
    pthread_mutex_unlock(&lock);
}
