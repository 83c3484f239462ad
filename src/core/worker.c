#include "core/worker.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "core/alloc.h"

#include <malloc.h>
#include <sys/eventfd.h>

enum { STACK_BYTES = 8 << 20 }; // whatever the user's `ulimit -s`

// A call that hangs may still wake now and then to try again.
#define LEAST_PROGRESS_NS (20 * NS_PER_MS)

struct worker_task {
    void (*run)(void *);
    void *argument;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int news = -1; // an eventfd, once the workers are started
static unsigned busy_workers;
static _Thread_local struct worker *current;

void workers_start(void)
{
    // An arena for each thread would take 64 MB of address space (mallopt(3), M_ARENA_MAX).
    mallopt(M_ARENA_MAX, 1);
    // Buffers for whole files come and go all the time, and each page that is given back costs a fault again.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    pthread_mutex_lock(&lock);
    news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void workers_poll(struct pollfd *fds, size_t count, uint64_t deadline_ns)
{
    AUTO(alloc_free) struct pollfd *all = alloc_zeroed(count + 1, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = fds[i];
    all[count] = (struct pollfd){.fd = news, .events = POLLIN};
    struct timespec timeout = ns_timespec(since(clock_ns(CLOCK_MONOTONIC), deadline_ns));
    pthread_mutex_unlock(&lock);
    ppoll(all, count + 1, &timeout, NULL);
    pthread_mutex_lock(&lock);
    if (all[count].revents)
        eventfd_read(news, &(eventfd_t){0});
    for (size_t i = 0; i < count; i++)
        fds[i] = all[i];
}

static void run_tasks(struct worker *worker)
{
    while (worker->next_task < worker->tasks.count) {
        struct worker_task task = worker->tasks.items[worker->next_task++];
        task.run(task.argument);
        worker->stalled_ns = 0;
    }
    worker->tasks.count = worker->next_task = 0;
}

static void *work(void *argument)
{
    struct worker *worker = current = argument;
    pthread_mutex_lock(&lock);
    run_tasks(worker);
    worker->is_busy = false;
    busy_workers--;
    pthread_mutex_unlock(&lock);
    eventfd_write(news, 1);
    return NULL;
}

// The thread begins once the caller lets go of the lock.
static bool start_thread(struct worker *worker)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    worker->is_busy = pthread_create(&worker->thread, &attributes, work, worker) == 0;
    pthread_attr_destroy(&attributes);
    worker->looked_ns = clock_ns(CLOCK_MONOTONIC);
    worker->cpu_ns = 0;
    busy_workers += worker->is_busy;
    return worker->is_busy;
}

void worker_add_later(struct worker *worker, void (*run)(void *), void *argument)
{
    if (news >= 0)
        VEC_PUSH(&worker->tasks, (struct worker_task){run, argument});
    else
        run(argument);
}

void worker_wake(struct worker *worker)
{
    if (worker->tasks.count && !worker->is_busy && !start_thread(worker))
        run_tasks(worker);
}

void worker_add(struct worker *worker, void (*run)(void *), void *argument)
{
    worker_add_later(worker, run, argument);
    worker_wake(worker);
}

void worker_unlock(const char *subject)
{
    if (!current)
        return;
    current->subject = subject;
    pthread_mutex_unlock(&lock);
}

void worker_lock(void)
{
    if (!current)
        return;
    pthread_mutex_lock(&lock);
    current->subject = NULL;
}

uint64_t worker_stalled_ns(struct worker *worker)
{
    clockid_t clock;
    if (!worker->is_busy || pthread_getcpuclockid(worker->thread, &clock) != 0)
        return 0;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), cpu_ns = clock_ns(clock);
    // After a longer time between two looks, the whole process was stopped.
    worker->stalled_ns += MIN(since(worker->looked_ns, now_ns), NS_PER_S);
    if (cpu_ns > worker->cpu_ns + LEAST_PROGRESS_NS) {
        worker->cpu_ns = cpu_ns;
        worker->stalled_ns = 0;
    }
    worker->looked_ns = now_ns;
    return worker->stalled_ns;
}

bool workers_are_busy(void)
{
    return busy_workers > 0;
}
