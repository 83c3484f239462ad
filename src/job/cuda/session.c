// CUPTI waits for all the work on the devices when it attaches or detaches, as seen with 12.8 and 13.0. That
// would never end if a kernel waited for the host, so either is done only once the devices are seen to be
// idle.
#include "job/cuda/session.h"

#include "base/clock.h"
#include "job/cuda/activity.h"
#include "job/cuda/calls.h"
#include "job/cuda/contexts.h"
#include "job/cuda/devices.h"
#include "job/cuda/tell.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

// For the devices to become idle. The first is run out only once, since CUPTI then stays attached.
#define LONG_PATIENCE_NS (250 * NS_PER_MS)
#define SHORT_PATIENCE_NS (100 * NS_PER_US)

static struct {
    pthread_mutex_t lock; // held around each use of CUPTI
    _Atomic pid_t pid;    // of the process that is traced, or 0
    const struct driver *driver;
    const struct cupti *cupti;
    void *subscriber;
    _Atomic enum { DETACHED, PAUSED, RECORDING } state;
    atomic_bool can_detach;
    bool can_pause, counts_migrations;
    _Atomic uint64_t settled_ns;
} session = {PTHREAD_MUTEX_INITIALIZER};

static __thread bool is_detaching;

static void notice_context(void *context)
{
    uint32_t device;
    devices_survey(session.driver);
    if (session.cupti->device_of(context, &device) == 0)
        tell(GPU_MESSAGE_CONTEXT, device, NULL, 0);
}

// With other threads about, cuptiFinalize is safe only where a call of the driver ends: see cupti_activity.h.
static void detach_on_leaving(const struct cupti_call *call)
{
    if (is_detaching && call->phase != CUPTI_ENTERING && session.cupti->detach() == 0)
        session.state = DETACHED;
}

static void on_callback(void *unused, uint32_t domain, uint32_t id, const void *data)
{
    (void)unused;
    if (domain == CUPTI_DOMAIN_DRIVER && id == CUPTI_CURRENT_DEVICE_CALL)
        detach_on_leaving(data);
    else if (LIKELY(domain == CUPTI_DOMAIN_DRIVER))
        calls_notice(id, data);
    else if (domain == CUPTI_DOMAIN_RESOURCE && id == CUPTI_CONTEXT_CREATED)
        notice_context(((const struct cupti_resource *)data)->context);
}

static int attach(void)
{
    const struct cupti *cupti = session.cupti;
    int error = cupti->subscribe(&session.subscriber, on_callback, NULL);
    if (error)
        return error;
    session.state = PAUSED;
    error = activity_prepare(cupti);
    error = error
                ? error
                : cupti->enable_callback(1, session.subscriber, CUPTI_DOMAIN_RESOURCE, CUPTI_CONTEXT_CREATED);
    return error ? error : calls_watch(cupti, session.subscriber);
}

static int record(void)
{
    pthread_mutex_lock(&session.lock);
    int error = session.pid && session.state == DETACHED ? attach() : 0;
    if (!error && session.state == PAUSED) {
        error = activity_switch(true);
        session.state = RECORDING;
    }
    pthread_mutex_unlock(&session.lock);
    return error;
}

int session_start(const struct driver *driver, const struct cupti *cupti)
{
    uint32_t version = 0;
    cupti->version(&version);
    session.driver = driver;
    session.cupti = cupti;
    session.can_detach = cupti->detach && driver->record_context && version >= CUPTI_FIRST_DETACHING_VERSION;
    session.can_pause = version >= CUPTI_FIRST_PAUSING_VERSION;
    session.pid = getpid();
    int error = record();
    if (error && session.state == DETACHED)
        session.pid = 0;
    else if (error)
        session_stop();
    return error;
}

bool session_stop(void)
{
    pid_t pid = getpid();
    if (!atomic_compare_exchange_strong(&session.pid, &pid, 0))
        return false;
    pthread_mutex_lock(&session.lock);
    if (session.state != DETACHED) {
        activity_switch(false);
        if (session.counts_migrations)
            session.cupti->disable(CUPTI_MIGRATION);
        session.cupti->flush(CUPTI_FLUSH_FORCED);
        session.cupti->unsubscribe(session.subscriber);
        session.state = DETACHED;
    }
    activity_replay(true);
    tell(GPU_MESSAGE_CLOSED, 0, NULL, 0);
    pthread_mutex_unlock(&session.lock);
    return true;
}

bool session_is_open(void)
{
    return session.pid == getpid();
}

bool session_was_open(void)
{
    return session.pid != 0;
}

bool session_record(bool may_attach)
{
    if (session.state == DETACHED && !may_attach)
        return false;
    if (session.state == DETACHED && session.pid &&
        !contexts_await_idle(session.driver, session.can_detach ? LONG_PATIENCE_NS : SHORT_PATIENCE_NS)) {
        session.can_detach = false;
        return false;
    }
    if (record() && session_stop())
        probe_note("GPU kernels and copies in the later part of the run", "use --gpu-trace all",
                   "CUPTI failed to start again after a pause");
    return true;
}

void session_notice_skipped(void)
{
    if (session.pid && (session.can_detach || session.state == DETACHED))
        contexts_add_current(session.driver);
}

void session_pause(void)
{
    pthread_mutex_lock(&session.lock);
    if (session.state == RECORDING) {
        activity_switch(false);
        session.state = PAUSED;
    }
    pthread_mutex_unlock(&session.lock);
}

void session_stay_attached(void)
{
    session.can_detach = false;
}

bool session_can_detach(void)
{
    return session.can_detach;
}

bool session_can_pause(void)
{
    return session.can_pause;
}

// A launch that began just before the flush may not have its record yet.
static bool flush(void)
{
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    if (session.state != DETACHED)
        session.cupti->flush(0);
    bool is_settled = activity_is_settled();
    if (is_settled)
        session.settled_ns = since(10 * NS_PER_MS, start_ns);
    return is_settled;
}

bool session_try_to_detach(void)
{
    if (pthread_mutex_trylock(&session.lock) != 0)
        return false;
    if (session.state == RECORDING && flush() && session.can_detach &&
        contexts_await_idle(session.driver, SHORT_PATIENCE_NS)) {
        activity_switch(false);
        session.state = PAUSED;
        session.cupti->flush(CUPTI_FLUSH_FORCED);
        session.cupti->enable_callback(1, session.subscriber, CUPTI_DOMAIN_DRIVER, CUPTI_CURRENT_DEVICE_CALL);
        is_detaching = true;
        session.driver->current_device(&(int){0});
        is_detaching = false;
        session.can_detach = session.state == DETACHED;
    }
    pthread_mutex_unlock(&session.lock);
    return session.state != RECORDING;
}

void session_count_migrations(void)
{
    pthread_mutex_lock(&session.lock);
    session.counts_migrations = session.state != DETACHED && activity_count_migrations();
    pthread_mutex_unlock(&session.lock);
    if (!session.counts_migrations)
        probe_note("Managed memory's migrations", NULL, "CUPTI cannot count them on this machine");
}

void session_flush(void)
{
    pthread_mutex_lock(&session.lock);
    flush();
    pthread_mutex_unlock(&session.lock);
    activity_replay(false);
}

uint64_t session_settled_ns(void)
{
    return session.settled_ns;
}
