// build: cc -shared -fPIC -O1 {src} -o libcupti.so.13 -Wl,-soname,libcupti.so.13 libcuda.so.1
// Like the real one, it serves one subscriber, and keeps a buffer until all the work in it has ended.
#include "base/clock.h"
#include "hardware/nvidia/cupti.h"
#include "stand_in.h"

#include <pthread.h>
#include <stdio.h>

enum { RECORD_BYTES = 216, NO_MORE = 12, UNSUPPORTED = 27, DEVICE_MEMORY = 3 };

static cupti_callback *subscriber;
static cupti_buffer_wanted *wanted;
static cupti_buffer_filled *filled;
static bool is_watched[1024], is_enabled[64];
static __thread bool is_ending_call;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct buffer {
    uint8_t *bytes;
    size_t size, used;
    uint64_t end_ns;
    struct buffer *next;
} * oldest, *newest;

static void hand_over(bool is_forced, bool keeps_newest)
{
    pthread_mutex_lock(&lock);
    for (uint64_t now_ns = clock_ns(CLOCK_REALTIME);
         oldest != (keeps_newest ? newest : NULL) && (is_forced || oldest->end_ns <= now_ns);) {
        struct buffer *buffer = oldest;
        for (size_t at = 0; at < buffer->used; at += RECORD_BYTES) {
            struct cupti_kernel *record = (struct cupti_kernel *)(buffer->bytes + at);
            if (record->kind != CUPTI_OVERHEAD && record->kind != CUPTI_MIGRATION && record->end_ns > now_ns)
                record->start_ns = record->end_ns = 0;
        }
        filled(NULL, 0, buffer->bytes, buffer->size, buffer->used);
        oldest = buffer->next;
        newest = oldest ? newest : NULL;
        free(buffer);
    }
    pthread_mutex_unlock(&lock);
}

int cuptiActivityFlushAll(uint32_t flags)
{
    hand_over(flags != 0, false);
    return 0;
}

// It takes the lock.
static void *open_record(void)
{
    pthread_mutex_lock(&lock);
    if (!newest || newest->used + RECORD_BYTES > newest->size) {
        struct buffer *buffer = calloc(1, sizeof *buffer);
        wanted(&buffer->bytes, &buffer->size, &(size_t){0});
        *(newest ? &newest->next : &oldest) = buffer;
        newest = buffer;
    }
    return newest->bytes + newest->used;
}

static void close_record(uint64_t end_ns)
{
    newest->used += RECORD_BYTES;
    newest->end_ns = end_ns > newest->end_ns ? end_ns : newest->end_ns;
    bool has_full_buffer = oldest != newest && newest->used == RECORD_BYTES;
    pthread_mutex_unlock(&lock);
    // CUPTI hands those over unasked.
    if (has_full_buffer)
        hand_over(false, true);
}

static void record(const struct activity *work)
{
    if (work->held_ns && is_enabled[CUPTI_OVERHEAD]) {
        *(struct cupti_overhead *)open_record() =
            (struct cupti_overhead){CUPTI_OVERHEAD,
                                    CUPTI_QUEUE_WAS_FULL,
                                    .start_ns = work->start_ns - work->held_ns,
                                    .end_ns = work->start_ns,
                                    .correlation = work->correlation,
                                    .details = malloc(1)};
        close_record(work->start_ns);
    }
    void *room = open_record();
    if (work->kernel)
        *(struct cupti_kernel *)room = (struct cupti_kernel){CUPTI_KERNEL,
                                                             .registers = 64,
                                                             .start_ns = work->start_ns,
                                                             .end_ns = work->end_ns,
                                                             .device = work->device,
                                                             .context = work->device + 1,
                                                             .stream = work->stream,
                                                             .grid = {work->blocks, 1, 1},
                                                             .block = {128, 2, 1},
                                                             .static_shared_bytes = 512,
                                                             .correlation = work->correlation,
                                                             .name = work->kernel};
    else
        *(struct cupti_copy *)room = (struct cupti_copy){CUPTI_COPY,
                                                         CUPTI_HOST_TO_DEVICE,
                                                         work->is_pinned ? CUPTI_PINNED : CUPTI_PAGEABLE,
                                                         DEVICE_MEMORY,
                                                         0,
                                                         work->bytes,
                                                         work->start_ns,
                                                         work->end_ns,
                                                         work->device,
                                                         work->device + 1,
                                                         work->stream,
                                                         work->correlation};
    close_record(work->end_ns);
}

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name)
{
    *name = id == LAUNCH           ? "cuLaunchKernel"
            : id == COPY           ? "cuMemcpyHtoD_v2"
            : id == SYNCHRONIZE    ? "cuCtxSynchronize"
            : id == CURRENT_DEVICE ? "cuCtxGetDevice"
                                   : NULL;
    return domain != CUPTI_DOMAIN_DRIVER || !*name;
}

static void notice_call(const struct activity *activity, bool is_leaving)
{
    if (is_leaving && (activity->function == LAUNCH || activity->function == COPY) &&
        is_enabled[activity->kernel ? CUPTI_KERNEL : CUPTI_COPY])
        record(activity);
    struct cupti_call call = {is_leaving, .correlation = activity->correlation};
    cuptiGetCallbackName(CUPTI_DOMAIN_DRIVER, activity->function, &call.function);
    is_ending_call = is_leaving;
    if (subscriber && is_watched[activity->function])
        subscriber(NULL, CUPTI_DOMAIN_DRIVER, activity->function, &call);
    is_ending_call = false;
}

static void notice_migration(uint64_t bytes)
{
    uint64_t now_ns = clock_ns(CLOCK_REALTIME);
    if (!is_enabled[CUPTI_MIGRATION])
        return;
    *(struct cupti_migration *)open_record() =
        (struct cupti_migration){CUPTI_MIGRATION, CUPTI_MIGRATED_TO_DEVICE, bytes, now_ns - 1000, now_ns};
    close_record(now_ns);
}

static void notice_context(uint32_t device)
{
    if (subscriber && is_watched[CUPTI_CONTEXT_CREATED])
        subscriber(NULL, CUPTI_DOMAIN_RESOURCE, CUPTI_CONTEXT_CREATED,
                   &(struct cupti_resource){(void *)(long)device});
}

int cuptiSubscribe(void **handle, cupti_callback *callback, void *unused)
{
    if (subscriber || plays("nsight"))
        return CUPTI_IS_TAKEN;
    if (is_gate_closed) // the real one would hang
        abort();
    *handle = unused;
    subscriber = callback;
    on_call = notice_call;
    on_context = notice_context;
    on_migration = notice_migration;
    return 0;
}

int cuptiUnsubscribe(void *handle)
{
    (void)handle;
    subscriber = NULL;
    memset(is_watched, 0, sizeof is_watched);
    return 0;
}

// The real one may crash or hang where this aborts.
int cuptiFinalize(void)
{
    if (!is_ending_call || oldest || !is_idle() || plays("cupti-12.4"))
        abort();
    on_call = NULL;
    wanted = NULL;
    memset(is_enabled, 0, sizeof is_enabled);
    fputs(plays("talkative") ? "detached\n" : "", stdout);
    return cuptiUnsubscribe(NULL);
}

int cuptiActivityConfigureUnifiedMemoryCounter(const struct cupti_migration_choice *choices, uint32_t count)
{
    return !count || !choices->is_on;
}

int cuptiEnableCallback(uint32_t is_on, void *handle, uint32_t domain, uint32_t id)
{
    (void)handle, (void)domain;
    is_watched[id] = is_on;
    return 0;
}

int cuptiActivityRegisterCallbacks(cupti_buffer_wanted *give, cupti_buffer_filled *take)
{
    wanted = give;
    filled = take;
    return 0;
}

int cuptiActivityEnable(enum cupti_kind kind)
{
    is_enabled[kind] = !plays("unsupported");
    return is_enabled[kind] ? 0 : UNSUPPORTED;
}

int cuptiActivityDisable(enum cupti_kind kind)
{
    is_enabled[kind] = false;
    return 0;
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, const uint8_t **at)
{
    *at = *at ? *at + RECORD_BYTES : buffer;
    return *at < buffer + used ? 0 : NO_MORE;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *count)
{
    (void)context, (void)stream;
    *count = 0;
    return 0;
}

int cuptiGetTimestamp(uint64_t *time_ns)
{
    *time_ns = clock_ns(CLOCK_REALTIME);
    return 0;
}

int cuptiGetDeviceId(void *context, uint32_t *device)
{
    *device = (uint32_t)(long)context;
    return 0;
}

int cuptiGetVersion(uint32_t *version)
{
    *version = plays("cupti-14") ? 140000 : plays("cupti-11") ? 17 : plays("cupti-12.4") ? 22 : 130200;
    return 0;
}

int cuptiGetResultString(int code, const char **text)
{
    *text = code == UNSUPPORTED ? "CUPTI_ERROR_NOT_SUPPORTED" : "CUPTI_ERROR_UNKNOWN";
    return 0;
}
