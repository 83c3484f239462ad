#include "record/launch/ranks/placement.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/launchers.h"
#include "core/alloc.h"
#include "core/buffer.h"
#include "core/file.h"
#include "job/relay/relay.h"
#include "profile/folder/liveness.h"
#include "profile/slurm_job.h"
#include "record/system/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Zeros if the process is gone.
static struct proc_stat stat_of(uint32_t pid)
{
    struct proc_stat stat;
    return proc_read_stat(NULL, pid, 0, &stat) ? stat : (struct proc_stat){0};
}

// `agent` is the launcher's number for its agent here, which under Slurm may be the same on every host.
static struct arrival arrival_of(uint32_t pid, const char *agent, const char *ticket, size_t ticket_size)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return (struct arrival){stat_of(pid).started_ns,
                            hash_mix(hash_bytes(host, strlen(host)), hash_bytes(agent, strlen(agent))),
                            *agent && ticket_size ? hash_bytes(ticket, ticket_size) | 1 : 0};
}

// By default, every launch of torchrun has the same id and port. Each host's agent does make a folder with a
// random name, and the workers of all hosts start together.
static void identify_by_agent(const char *file, struct buffer *id, struct placement *place)
{
    const char *attempt = strstr(file, "/attempt_");
    size_t length = attempt ? (size_t)(attempt - file) : 0;
    if (length && place->has_all_here)
        buffer_append(id, file, length);
    else
        place->arrival = arrival_of((uint32_t)getpid(), getenv("GROUP_RANK") ?: "", file, length);
}

// The word after this one, or "".
static const char *word_after(const char *words, size_t length, const char *option)
{
    for (const char *word = words; word < words + length; word += strlen(word) + 1)
        if (strcmp(word, option) == 0 && word + strlen(word) + 1 < words + length)
            return word + strlen(word) + 1;
    return "";
}

// Hydra puts no id in the environment, but each host's proxy is told where mpiexec listens. A later launch
// may get the same port, so where one proxy has all the ranks, the proxy itself is part of the id.
static bool identify_by_proxy(struct buffer *id, struct placement *place)
{
    for (uint32_t pid = (uint32_t)getppid(); pid; pid = stat_of(pid).parent_pid) {
        char words[4096];
        size_t length = proc_read(NULL, pid, 0, "cmdline", words, sizeof words);
        const char *address = word_after(words, length, "--control-port");
        if (!*address || !strstr(words, "pmi_proxy"))
            continue;
        // Each world that is spawned is a group with proxies of its own.
        buffer_format(id, "%s %s", address, word_after(words, length, "--pgid"));
        AUTO(text_free) char *proxy = process_identity(pid);
        if (proxy && place->has_all_here)
            buffer_text(id, proxy);
        else
            place->arrival =
                arrival_of(pid, word_after(words, length, "--proxy-id"), proxy, proxy ? strlen(proxy) : 0);
        return true;
    }
    return false;
}

// PALS need not set PMI_SIZE. The head of its file is pals_header_t, in Slurm's cray_shasta/apinfo.h.
static void read_size_of_pals(struct placement *place)
{
    enum { KNOWN_VERSION = 5 };
    struct {
        int32_t version;
        uint64_t sizes_and_offsets[9];
        int32_t rank_count;
    } head;
    AUTO(fd_close) int fd = open(getenv("PALS_APINFO") ?: "", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && read(fd, &head, sizeof head) == sizeof head && head.version == KNOWN_VERSION &&
        head.rank_count > (int32_t)place->rank)
        place->size = (uint32_t)head.rank_count;
}

static bool place_under(const struct launcher *launcher, struct placement *place)
{
    if (!launcher_started_us(launcher, environ))
        return false;
    *place = (struct placement){.launcher = launcher->name, .start_ns = clock_ns(CLOCK_MONOTONIC)};
    launcher_number(environ, launcher->rank, &place->rank);
    launcher_number(environ, launcher->size, &place->size);
    AUTO(buffer_free) struct buffer id = {0};
    buffer_format(&id, "%u", place->size);
    for (int i = 0; i < MOST_ID_VARIABLES && launcher->ids[i]; i++)
        buffer_format(&id, " %s", getenv(launcher->ids[i]) ?: "");

    if (launcher->family == FAMILY_PALS && !place->size)
        read_size_of_pals(place);
    uint32_t local_size;
    place->has_all_here =
        launcher_number(environ, launcher->local_size, &local_size) && local_size == place->size;
    if (launcher->family == FAMILY_TORCHRUN)
        identify_by_agent(getenv(launcher->local_id) ?: "", &id, place);
    if (launcher->family == FAMILY_HYDRA && !identify_by_proxy(&id, place))
        return false;

    place->launch_id = hash_bytes(id.bytes, id.size) | 1;
    uint32_t step;
    struct slurm_job job = slurm_job_here();
    AUTO(text_free) char *job_name = slurm_job_name(job);
    if (launcher->family == FAMILY_SLURM && launcher_number(environ, launcher->ids[0], &step) && job.job)
        snprintf(place->name, sizeof place->name, "%s-%s.%u", launcher->name, job_name, step);
    else
        placement_name_by_id(place);
    return true;
}

struct placement placement_find(void)
{
    struct placement place;
    for (const struct launcher *launcher = launchers; launcher->name; launcher++)
        if (place_under(launcher, &place))
            return place;
    return (struct placement){0};
}

static void watch(struct buffer *list, const char *variable)
{
    const char *value = getenv(variable) ?: "";
    buffer_format(list, "%s=%s ", variable, value[strspn(value, RELAY_DIGITS)] ? "" : value);
}

char *placement_watch_list(void)
{
    struct buffer list = {0};
    buffer_text(&list, " ");
    for (const struct launcher *launcher = launchers; launcher->name; launcher++)
        watch(&list, launcher->rank);
    // Rank 0 of a launch inside another has the same number as its parent, but not these.
    watch(&list, "SLURM_STEP_ID");
    watch(&list, "SLURM_TASK_PID");
    watch(&list, "MPI_LOCALRANKID");
    return list.bytes;
}

void placement_name_by_id(struct placement *place)
{
    snprintf(place->name, sizeof place->name, "%s-%08x", place->launcher, (uint32_t)(place->launch_id >> 32));
}
