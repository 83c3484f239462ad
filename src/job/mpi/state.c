#include "job/mpi/state.h"

#include "base/clock.h"
#include "channel/mpi_counters.h"
#include "profile/rows.h"
#include "ticks.h"

#include <pthread.h>
#include <stdlib.h>

struct mpi_process process;
__thread struct mpi_thread *this_mpi_thread;

static pthread_key_t exit_hook;
static bool has_exit_hook;

static void end_thread(void *state)
{
    struct mpi_thread *thread = state;
    this_mpi_thread = NULL;
    map_free(&thread->sites);
    const struct region_sites *regions = (const struct region_sites *)thread->regions.entries;
    for (size_t i = 0; regions && i <= thread->regions.mask; i++)
        free(regions[i].sites.entries);
    map_free(&thread->regions);
    map_free(&thread->routes);
    map_free(&thread->peers);
    map_free(&thread->durations);
    free(thread->room.words);
    free(thread);
}

static void change_epoch(void)
{
    process.epoch++;
}

static __attribute__((constructor)) void make_hooks(void)
{
    pthread_atfork(NULL, NULL, change_epoch);
    has_exit_hook = pthread_key_create(&exit_hook, end_thread) == 0;
}

// After a fork the old state is left as it is: a wrapper further up the stack may still use it.
struct mpi_thread *mpi_thread_renew(void)
{
    uint32_t image = *probe_agent->image;
    struct mpi_thread *thread = image ? calloc(1, sizeof *thread) : NULL;
    if (!thread)
        return NULL;
    thread->image = image;
    thread->charged = probe_agent->charged_counter();
    thread->region_address = probe_agent->region_address();
    if (has_exit_hook)
        pthread_setspecific(exit_hook, thread);
    return this_mpi_thread = thread;
}

void mpi_thread_enter_region(struct mpi_thread *thread, uint32_t region)
{
    enum { MOST_REGIONS = 256 };
    const size_t size = sizeof(struct region_sites);
    struct region_sites *left = map_upsert(&thread->regions, size, thread->region + 1ULL, 0);
    if (!left)
        return;
    left->sites = thread->sites;
    struct region_sites *entered = map_find(&thread->regions, size, region + 1ULL, 0);
    if (!entered && thread->regions.count > MOST_REGIONS)
        entered = map_find(&thread->regions, size, (region = 0) + 1ULL, 0);
    thread->region = region;
    thread->sites = entered ? entered->sites : (struct map){0};
    if (entered)
        entered->sites = (struct map){0};
}

volatile uint64_t *tally_new(const struct tally_request *request)
{
    static volatile uint64_t nowhere[SIZE_CLASSES];
    volatile uint64_t *counters = probe_agent->tally(request);
    return counters ? counters : nowhere;
}

void process_set_paused(bool is_paused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static volatile uint64_t *counters;
    static uint32_t image;
    pthread_mutex_lock(&lock);
    if (is_paused && image != *probe_agent->image) {
        image = *probe_agent->image;
        counters = tally_new(&(struct tally_request){TALLY_MPI_PAUSE, .forms = PAUSE_FORMS});
    }
    if (atomic_exchange(&process.is_paused, is_paused) != is_paused && counters && image &&
        image == *probe_agent->image) {
        uint64_t began = counters[PAUSE_OPEN];
        counters[PAUSE_OPEN] = is_paused ? ticks_now() : 0;
        counters[PAUSE_TIME] += is_paused ? 0 : since(began, ticks_now());
    }
    change_epoch();
    pthread_mutex_unlock(&lock);
}
