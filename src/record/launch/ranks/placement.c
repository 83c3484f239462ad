#include "record/launch/ranks/placement.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "core/buffer.h"
#include "job/relay/relay.h"
#include "profile/folder/liveness.h"
#include "record/system/procfs.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ID_VARIABLES = 4 };

struct launcher {
    const char *name;
    const char *rank, *size; // variables; a launcher need not set the second
    // Those that tell one launch from another. The first must be set.
    const char *ids[MOST_ID_VARIABLES];
    // Adds to what the variables say. False if this launcher did not start us after all.
    bool (*identify)(struct buffer *id, struct placement *place);
    bool has_readable_id; // its first two variables are numbers that users know the launch by
};

static bool read_number(const char *variable, uint32_t *number)
{
    const char *text = variable ? getenv(variable) : NULL;
    if (!text || !isdigit((unsigned char)*text))
        return false;
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    if (*end || value > INT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

// Zeros if the process is gone.
static struct proc_stat stat_of(uint32_t pid)
{
    struct proc_stat stat;
    return proc_read_stat(NULL, pid, 0, &stat) ? stat : (struct proc_stat){0};
}

static bool has_all_ranks_here(const char *local_size_variable, const struct placement *place)
{
    uint32_t local_size;
    return read_number(local_size_variable, &local_size) && local_size == place->size;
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
static bool identify_by_agent(struct buffer *id, struct placement *place)
{
    const char *file = getenv("TORCHELASTIC_ERROR_FILE") ?: "", *attempt = strstr(file, "/attempt_");
    size_t length = attempt ? (size_t)(attempt - file) : 0;
    if (length && has_all_ranks_here("LOCAL_WORLD_SIZE", place))
        buffer_append(id, file, length);
    else
        place->arrival = arrival_of((uint32_t)getpid(), getenv("GROUP_RANK") ?: "", file, length);
    return true;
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
        if (proxy && has_all_ranks_here("MPI_LOCALNRANKS", place))
            buffer_text(id, proxy);
        else
            place->arrival =
                arrival_of(pid, word_after(words, length, "--proxy-id"), proxy, proxy ? strlen(proxy) : 0);
        return true;
    }
    return false;
}

// A shell from `srun --pty` or salloc has the variables of a task, but what is typed there runs alone.
static bool is_not_interactive(struct buffer *id, struct placement *place)
{
    (void)id, (void)place;
    return !getenv("SLURM_PTY_PORT") || (!isatty(STDIN_FILENO) && !isatty(STDERR_FILENO));
}

// The innermost come first: under `srun torchrun`, or mpirun in a Slurm job, Slurm's task is only a daemon.
static const struct launcher launchers[] = {
    {"torchrun",
     "RANK",
     "WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"},
     identify_by_agent},
    {"mpirun",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"mpirun", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"MPIRUN_ID"}},
    {"mpiexec", "PMI_RANK", "PMI_SIZE", {"I_MPI_HYDRA_UUID"}},
    {"mpiexec", "PMI_RANK", "PMI_SIZE", .identify = identify_by_proxy},
    {"mpiexec", "PMI_ID", "PMI_SIZE", .identify = identify_by_proxy},
    {"pals", "PALS_RANKID", "PMI_SIZE", {"PALS_APID"}},
    {"flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {"slurm",
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"},
     is_not_interactive,
     true},
    {"pmix", "PMIX_RANK", NULL, {"PMIX_NAMESPACE"}},
};

static bool place_under(const struct launcher *launcher, struct placement *place)
{
    *place = (struct placement){.launcher = launcher->name};
    if (!read_number(launcher->rank, &place->rank) || (launcher->ids[0] && !getenv(launcher->ids[0])))
        return false;
    read_number(launcher->size, &place->size);
    AUTO(buffer_free) struct buffer id = {0};
    buffer_format(&id, "%u", place->size);
    for (int i = 0; i < MOST_ID_VARIABLES && launcher->ids[i]; i++)
        buffer_format(&id, " %s", getenv(launcher->ids[i]) ?: "");
    if (launcher->identify && !launcher->identify(&id, place))
        return false;

    place->launch_id = hash_bytes(id.bytes, id.size) | 1;
    uint32_t step, job;
    if (launcher->has_readable_id && read_number(launcher->ids[0], &step) &&
        read_number(launcher->ids[1], &job))
        snprintf(place->name, sizeof place->name, "%s-%u.%u", launcher->name, job, step);
    else
        snprintf(place->name, sizeof place->name, "%s-%08x", launcher->name,
                 (uint32_t)(place->launch_id >> 32));
    return true;
}

struct placement placement_find(void)
{
    struct placement place;
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (place_under(&launchers[i], &place))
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
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        watch(&list, launchers[i].rank);
    // Rank 0 of a launch inside another has the same number as its parent, but not these.
    watch(&list, "SLURM_STEP_ID");
    watch(&list, "MPI_LOCALRANKID");
    return list.bytes;
}
