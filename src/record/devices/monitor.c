#include "record/devices/monitor.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORTEST_INTERVAL_NS (90 * NS_PER_MS)
#define LONGEST_INTERVAL_NS NS_PER_S

// Polls thin out as the run's slices widen, and take at most one part in this of a core.
enum { POLLS_PER_DOUBLING = 100, BUDGET_SHARE = 30 };

// The last has no devices, and tells why.
union message {
    struct device_state state;
    char trouble[sizeof(struct device)];
};

_Static_assert(sizeof(union message) <= PIPE_BUF, "a message is read whole or not at all");

static uint32_t ask_small(int (*ask)(void *, unsigned *), void *handle)
{
    unsigned value;
    return ask && ask(handle, &value) == 0 ? value : UINT32_MAX;
}

static uint64_t ask_large(int (*ask)(void *, uint64_t *), void *handle)
{
    uint64_t value;
    return ask && ask(handle, &value) == 0 ? value : UINT64_MAX;
}

static uint32_t ask_clock(int (*ask)(void *, int, unsigned *), void *handle)
{
    unsigned value;
    return ask && ask(handle, NVML_MULTIPROCESSOR_CLOCK, &value) == 0 && value ? value : UINT32_MAX;
}

// It only stands between its clients and the device.
static bool is_mps_server(uint32_t pid)
{
    AUTO(text_free) char *name = device_process_name(pid);
    return name && strcmp(name, "nvidia-cuda-mps") == 0;
}

static void read_state(const struct nvml *nvml, struct device_state *state)
{
    void *handle = state->device.handle;
    struct nvml_memory memory;
    bool has_memory = device_memory(nvml, &state->device, &memory);
    state->total_bytes = has_memory ? memory.total : UNKNOWN_BYTES;
    state->used_bytes = has_memory ? memory.used : UNKNOWN_BYTES;

    AUTO(vec_free) process_list processes = {0};
    bool is_listed =
        device_processes(nvml, &state->device, &processes) && processes.count <= MONITOR_MAX_PROCESSES;
    state->process_count = is_listed ? 0 : UINT32_MAX;
    VEC_EACH (process, &processes)
        if (is_listed && !is_mps_server(process->pid))
            state->processes[state->process_count++] = *process;

    struct nvml_utilisation use;
    state->percent = nvml->utilisation && nvml->utilisation(handle, &use) == 0 ? use.gpu_percent : UINT32_MAX;
    state->power_mw = ask_small(nvml->power_mw, handle);
    if (!state->time_ns) {
        state->power_limit_mw = ask_small(nvml->power_limit_mw, handle);
        state->top_clock_mhz = ask_clock(nvml->top_clock_mhz, handle);
    }
    state->clock_mhz = ask_clock(nvml->clock_mhz, handle);
    state->throttle_reasons = ask_large(nvml->throttle_reasons, handle);
    state->energy_mj = ask_large(nvml->energy_mj, handle);
    state->time_ns = clock_ns(CLOCK_MONOTONIC);
}

static void poll_devices(const struct inventory *inventory, int fd)
{
    uint32_t count = (uint32_t)inventory->devices.count;
    AUTO(alloc_free) struct device_state *states = alloc_zeroed(count, sizeof *states);
    AUTO(alloc_free) struct effort_meter *meters = alloc_zeroed(count, sizeof *meters);
    for (uint32_t i = 0; i < count; i++)
        states[i] = (struct device_state){inventory->devices.items[i], i, count};
    for (uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);;) {
        uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (uint32_t i = 0; i < count; i++) {
            states[i].effort = effort_read(&inventory->nvml, states[i].device.handle, &meters[i]);
            read_state(&inventory->nvml, &states[i]);
            if (file_write_all(fd, &states[i], sizeof states[i]) < 0)
                return;
        }
        uint64_t by_cost_ns = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * BUDGET_SHARE;
        uint64_t by_age_ns = (clock_ns(CLOCK_MONOTONIC) - start_ns) / POLLS_PER_DOUBLING;
        struct timespec pause =
            ns_timespec(MIN(MAX(MAX(by_cost_ns, by_age_ns), SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS));
        nanosleep(&pause, NULL);
    }
}

static __attribute__((noreturn)) void run(int fd, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "gpu-monitor");
    prctl(PR_SET_DUMPABLE, 0);
    // A library that catches its own fault raises the signal again, and must then die of it.
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    sigprocmask(SIG_UNBLOCK, &faults, NULL);
    fd_close_all_but(&fd, 1);
    struct inventory inventory = {0};
    struct error *err = getppid() == parent ? inventory_open(&inventory) : NULL;
    if (inventory.devices.count)
        poll_devices(&inventory, fd);
    union message last = {0};
    if (err && inventory.has_driver)
        (void)snprintf(last.trouble, sizeof last.trouble, "%s", err->message);
    file_write_all(fd, &last, sizeof last);
    _exit(0);
}

void monitor_start(struct monitor *monitor)
{
    int ends[2];
    pid_t parent = getpid();
    monitor->heard_ns = clock_ns(CLOCK_MONOTONIC);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t pid = fork();
    if (pid == 0)
        run(ends[1], parent);
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    if (pid < 0)
        close(ends[0]);
    else
        *monitor = (struct monitor){pid, ends[0], monitor->heard_ns};
}

bool monitor_receive(struct monitor *monitor, struct device_state *state)
{
    union message message;
    ssize_t size = monitor->pid ? read(monitor->fd, &message, sizeof message) : -1;
    if (size < 0)
        return false;
    monitor->heard_ns = clock_ns(CLOCK_MONOTONIC);
    if (size == sizeof message && message.state.device_count) {
        *state = message.state;
        return true;
    }
    if (size != sizeof message || *message.trouble)
        monitor->trouble =
            text_copy(size == sizeof message ? message.trouble : "the driver's library, NVML, crashed");
    monitor_stop(monitor);
    return false;
}

// One that is stuck in the driver may stay so, and is not waited for.
void monitor_stop(struct monitor *monitor)
{
    if (!monitor->pid)
        return;
    kill(monitor->pid, SIGKILL);
    waitpid(monitor->pid, NULL, WNOHANG);
    fd_close(&monitor->fd);
    monitor->pid = 0;
}
