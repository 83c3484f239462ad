// The life of the trace in one process. The driver starts this library inside cuInit, when
// CUDA_INJECTION64_PATH names it. Whatever fails here, the job goes on without a trace, and the user is told
// why.
#include "base/clock.h"
#include "job/cuda/devices.h"
#include "job/cuda/find_cupti.h"
#include "job/cuda/log.h"
#include "job/cuda/session.h"
#include "job/cuda/tell.h"
#include "job/cuda/windows.h"
#include "job/cuda/wrappers.h"
#include "job/cuda/yield.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

enum { EXIT_WAIT_MS = 500 };

static struct {
    struct driver driver;
    struct cupti cupti;
    sem_t stop_wanted;
    atomic_bool is_flushing; // our thread runs
} trace;

static void stop_at_exit(void)
{
    session_stop();
}

static void give_way(void)
{
    if (session_stop())
        probe_note("GPU kernels and copies from when the program began to profile itself", NULL,
                   "CUPTI serves one profiler at a time");
}

// Left alone, CUPTI hands over only the buffers that are full.
static void *flush_regularly(void *unused)
{
    pthread_setname_np(pthread_self(), "sonde-cuda");
    while (session_is_open()) {
        struct timespec due = ns_timespec(clock_ns(CLOCK_REALTIME) + FLUSH_INTERVAL_NS);
        if (sem_timedwait(&trace.stop_wanted, &due) == 0)
            session_stop();
        session_flush();
    }
    trace.is_flushing = false;
    return unused;
}

// Python's forked workers end by _exit. So may a signal handler that has interrupted CUPTI, which is why the
// work is left to our thread, and not waited for long.
static void stop_before_exit(void)
{
    if (!session_is_open())
        return;
    sem_post(&trace.stop_wanted);
    for (int waited_ms = 0; trace.is_flushing && waited_ms < EXIT_WAIT_MS; waited_ms++)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
}

static void start_flushing(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    sem_init(&trace.stop_wanted, 0, 0);
    trace.is_flushing = pthread_create(&thread, NULL, flush_regularly, NULL) == 0;
    if (trace.is_flushing)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void refuse(const char *why, const char *detail, const char *remedy)
{
    char text[256];
    (void)snprintf(text, sizeof text, "%s%s", why, detail);
    probe_note("GPU kernels and copies", remedy, "%s", text);
    log_refuse(text);
}

static void refuse_for(int error)
{
    const char *text = NULL;
    trace.cupti.describe_error(error, &text);
    if (error == CUPTI_IS_TAKEN)
        refuse("another profiler or a debugger has CUPTI, which serves one at a time", "", NULL);
    else
        refuse("CUPTI failed with ", text ? text : "an unknown error", NULL);
}

static void *load(void)
{
    int version = 0;
    const char *missing = driver_load(&trace.driver);
    if (missing) {
        refuse("the driver lacks ", missing, NULL);
        return NULL;
    }
    trace.driver.version(&version);
    void *cupti = find_cupti(version);
    missing = cupti ? cupti_bind(cupti, &trace.cupti) : NULL;
    uint32_t cupti_version = 0;
    if (cupti && !missing)
        trace.cupti.version(&cupti_version);
    bool is_too_new = cupti_version >= CUPTI_FIRST_UNKNOWN_VERSION;
    bool is_too_old = cupti_version < CUPTI_FIRST_KNOWN_VERSION;
    if (!cupti)
        refuse("there is no libcupti for CUDA 12 or 13 that suits the driver", "",
               "set CUDA_HOME to a CUDA toolkit, or add its libcupti to LD_LIBRARY_PATH");
    else if (missing)
        refuse("libcupti lacks ", missing, NULL);
    else if (is_too_new)
        refuse("the program's libcupti is newer than CUDA 13, so its records may differ", "", "update sonde");
    else if (is_too_old)
        refuse("the program's libcupti is older than CUDA 11.8, so its records may differ", "",
               "use a build of the program for CUDA 12 or 13");
    return missing || is_too_new || is_too_old ? NULL : cupti;
}

static void start(void)
{
    void *cupti = load();
    if (!cupti)
        return;
    struct link_map *link = NULL;
    dlinfo(cupti, RTLD_DI_LINKMAP, &link);
    wrappers_ignore(link);
    int error = yield_is_inside(cupti) ? CUPTI_IS_TAKEN : session_start(&trace.driver, &trace.cupti);
    if (error) {
        refuse_for(error);
        return;
    }
    const char *wish = getenv(GPU_TRACE_VARIABLE);
    if (wish && strcmp(wish, "all") == 0)
        windows_trace_all();
    wrappers_start(&trace.driver);
    yield_arrange(link, give_way);
    (void)atexit(stop_at_exit);
    start_flushing();
    if (probe_agent)
        probe_agent->before_exit(stop_before_exit);
}

static void start_if_wanted(void)
{
    static atomic_bool has_started;
    if (!has_started)
        probe_connect(PROBE_API_WHOLE);
    log_open();
    if ((probe_agent || log_is_wanted) && !atomic_exchange(&has_started, true))
        start();
}

EXPORT int InitializeInjection(void);
EXPORT int InitializeInjection(void)
{
    start_if_wanted();
    return 1;
}

// For compute_profile_filename, in libsonde. CUDA may have started by now, or may start much later.
EXPORT void sonde_cuda_start_log(void);
EXPORT void sonde_cuda_start_log(void)
{
    log_learn_rank();
    start_if_wanted();
    if (session_is_open())
        devices_survey(&trace.driver);
}
