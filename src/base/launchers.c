#include "base/launchers.h"

#include "base/compiler.h"
#include "base/proc_stat.h"
#include "base/syscall.h"
#include "base/words.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

// clang-format off
const struct launcher launchers[] = {
    // PyTorch's torch/distributed/elastic/agent/server/local_elastic_agent.py
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"},
     "TORCHELASTIC_ERROR_FILE", FAMILY_TORCHRUN},
    // Open MPI's mpirun(1)
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE", {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    // src/pm/mpirun/mpispawn.c of MVAPICH 2, and of MVAPICH 3
    {"mpirun", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE",
     "MV2_COMM_WORLD_LOCAL_SIZE", {"MPIRUN_ID"}},
    {"mpirun", "MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE",
     "MVP_COMM_WORLD_LOCAL_SIZE", {"MPIRUN_ID"}},
    // Intel's Hydra, and then MPICH's (pmip_cb.c), which names the rank otherwise with -pmi-port
    {"mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {"I_MPI_HYDRA_UUID"}},
    {"mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", .family = FAMILY_HYDRA},
    {"mpiexec", "PMI_ID", "PMI_SIZE", "MPI_LOCALNRANKS", .family = FAMILY_HYDRA},
    {"pals", "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_SIZE", {"PALS_APID"},
     .family = FAMILY_PALS},
    // flux-environment(7)
    {"flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL, {"FLUX_JOB_ID"}},
    // Slurm's src/common/env.c
    {"slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL,
     {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"}, .family = FAMILY_SLURM},
    // Cray's ALPS. Slurm's task/cray_aries plugin sets these too, and --mpi=pmix the next.
    {"aprun", "ALPS_APP_PE", NULL, NULL, {"ALPS_APP_ID"}},
    {"pmix", "PMIX_RANK", NULL, NULL, {"PMIX_NAMESPACE"}},
    {NULL},
};
// clang-format on

// "NAME=value", or null.
static const char *entry_of(char *const *environment, const char *name)
{
    for (; name && environment && *environment; environment++)
        if (*(text_after(*environment, name) ?: "") == '=')
            return *environment;
    return NULL;
}

static const char *value_of(char *const *environment, const char *name)
{
    const char *entry = entry_of(environment, name);
    return entry ? entry + strlen(name) + 1 : NULL;
}

// What follows the number at the start of the text; null if there is none.
static const char *after_number(const char *text, uint32_t *number)
{
    uint64_t value = 0;
    const char *end = text;
    for (; end && *end >= '0' && *end <= '9' && value <= INT32_MAX; end++)
        value = 10 * value + (uint64_t)(*end - '0');
    *number = (uint32_t)value;
    return end == text || value > INT32_MAX ? NULL : end;
}

bool launcher_number(char *const *environment, const char *name, uint32_t *number)
{
    uint32_t value;
    const char *rest = after_number(value_of(environment, name), &value);
    if (!rest || *rest)
        return false;
    *number = value;
    return true;
}

static long open_of_process(uint32_t pid, const char *name)
{
    char path[48], *slash = path + sizeof "/proc/4294967295", *start = slash;
    *slash = '/';
    memcpy(slash + 1, name, strlen(name) + 1);
    do
        *--start = (char)('0' + pid % 10);
    while (pid /= 10);
    for (size_t i = strlen("/proc/"); i-- > 0;)
        *--start = "/proc/"[i];
    return SYSCALL(openat, AT_FDCWD, start, O_RDONLY | O_CLOEXEC);
}

// As far as it fits. The text is empty if the process is gone or hidden.
static void read_of_process(uint32_t pid, const char *name, char text[static PROC_STAT_BYTES])
{
    long fd = open_of_process(pid, name), size = fd < 0 ? 0 : SYSCALL(read, fd, text, PROC_STAT_BYTES - 1);
    text[MAX(size, 0)] = 0;
    if (fd >= 0)
        SYSCALL(close, fd);
}

static bool began_with_entry(uint32_t pid, const char *entry)
{
    long fd = open_of_process(pid, "environ");
    if (fd < 0)
        return false;
    char bytes[1024] = "";
    const char *wanted = entry; // its rest, or null once this entry differs
    bool is_found = false;
    for (long size; !is_found && (size = SYSCALL(read, fd, bytes, sizeof bytes)) > 0;)
        for (long i = 0; i < size; i++) {
            is_found |= wanted && !*wanted && !bytes[i];
            wanted = !bytes[i] ? entry : wanted && *wanted == bytes[i] ? wanted + 1 : NULL;
        }
    SYSCALL(close, fd);
    return is_found;
}

// sbatch and srun hand on the whole environment, so a Slurm task may begin with another launch's variables.
static bool came_with_slurm_task(const struct launcher *launcher, char *const *environment)
{
    uint32_t task;
    if (!launcher_number(environment, "SLURM_TASK_PID", &task))
        return false;
    const char *names[3 + MOST_ID_VARIABLES] = {launcher->rank, launcher->size, launcher->local_id};
    memcpy((void *)(names + 3), (const void *)launcher->ids, sizeof launcher->ids);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *entry = entry_of(environment, names[i]);
        if (entry && !began_with_entry(task, entry))
            return false;
    }
    return true;
}

// The parent of a task is "slurmstepd: [JOB.STEP]": see _set_job_log_prefix in Slurm's slurmstepd.c.
static bool is_task_of_batch_step(uint32_t task)
{
    char text[PROC_STAT_BYTES];
    struct proc_stat stat;
    read_of_process(task, "stat", text);
    if (!proc_parse_stat(text, &stat))
        return false;
    read_of_process(stat.parent_pid, "cmdline", text);
    const char *step = text_after(text, "slurmstepd: [") ?: "";
    while (*step && *step != '.')
        step++;
    return text_after(step, ".batch") != NULL;
}

// A batch script is task 0 too. Since Slurm 26.05 its step is -5. Before that it has none, or that of the
// step that submitted it, with that one's sizes.
static bool is_slurm_task(char *const *environment, uint32_t rank)
{
    uint32_t step, tasks_here, task;
    if (!launcher_number(environment, "SLURM_STEP_ID", &step))
        return false;
    // A shell from `srun --pty` or salloc is a task, but what is typed there runs alone.
    char settings[64];
    if (value_of(environment, "SLURM_PTY_PORT") &&
        (SYSCALL(ioctl, 0, TCGETS, settings) == 0 || SYSCALL(ioctl, 2, TCGETS, settings) == 0))
        return false;
    if (rank > 0)
        return true;
    bool is_alone_here = strcmp(value_of(environment, "SLURM_GTIDS") ?: "", "0") == 0;
    bool is_on_first_node = strcmp(value_of(environment, "SLURM_NODEID") ?: "", "0") == 0;
    if (is_alone_here && is_on_first_node &&
        after_number(value_of(environment, "SLURM_STEP_TASKS_PER_NODE"), &tasks_here) && tasks_here > 1)
        return false;
    return !launcher_number(environment, "SLURM_TASK_PID", &task) || !is_task_of_batch_step(task);
}

// PALS's own id is a UUID, and that of Slurm's plugin is "JOB.STEP": see its mpi_cray_shasta.c.
static bool is_set_by_slurm(char *const *environment)
{
    uint32_t job;
    return *(after_number(value_of(environment, "PALS_APID"), &job) ?: "") == '.';
}

bool launcher_started_us(const struct launcher *launcher, char *const *environment)
{
    uint32_t rank;
    if (!launcher_number(environment, launcher->rank, &rank) ||
        (launcher->ids[0] && !entry_of(environment, launcher->ids[0])))
        return false;
    if (launcher->family == FAMILY_SLURM)
        return is_slurm_task(environment, rank);
    if (launcher->family == FAMILY_PALS && is_set_by_slurm(environment))
        return false;
    // Hydra has no id by which to tell its ranks from a task that srun has given the same numbers.
    if (launcher->family == FAMILY_HYDRA && entry_of(environment, "MPI_LOCALRANKID"))
        return true;
    return !came_with_slurm_task(launcher, environment);
}

const char *launcher_rank(char *const *environment)
{
    for (const struct launcher *launcher = launchers; launcher->name; launcher++)
        if (launcher_started_us(launcher, environment))
            return value_of(environment, launcher->rank);
    return NULL;
}
