#include "record/launch/ranks/relaying.h"

#include "base/clock.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "job/relay/relay.h"
#include "profile/folder/claim.h"
#include "profile/format.h"
#include "record/collect/launchers.h"
#include "record/launch/environment.h"
#include "record/launch/ranks/gather.h"
#include "record/launch/ranks/slow_disk.h"
#include "record/launch/spawn.h"
#include "record/launch/supervise.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

// Of Open MPI 4, and of Open MPI 5.
static const char *const fork_agent_variables[] = {"OMPI_MCA_orte_fork_agent",
                                                   "PRTE_MCA_odls_base_exec_agent"};

// Open MPI splits its fork agent at spaces, and passes it through a remote shell.
#define PLAIN_PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@,"

static char *encode(const struct buffer *spelled, uint64_t launch_id, const char *folder)
{
    AUTO(text_free) char *path = realpath(folder, NULL);
    AUTO(buffer_free) struct buffer words = {0};
    buffer_append(&words, &launch_id, sizeof launch_id);
    buffer_append(&words, spelled->bytes, spelled->size);
    buffer_format(&words, "--output=%s", path ? path : folder);
    struct buffer hex = {0};
    for (size_t i = 0; i < words.size; i++)
        buffer_format(&hex, "%02x", (unsigned char)words.bytes[i]);
    return hex.bytes;
}

struct error *relaying_decode(const char *relayed, uint64_t *launch_id, struct buffer *words)
{
    size_t length = strlen(relayed);
    if (length % 2 || length <= 2 * sizeof *launch_id || strspn(relayed, "0123456789abcdef") != length)
        return error_new("%s is sonde's own, and this value is not one that it set", RELAYED_VARIABLE);
    for (size_t i = 0; i < length / 2; i++) {
        char *byte = i < sizeof *launch_id ? (char *)launch_id + i : buffer_extend(words, 1);
        *byte = (char)strtoul((char[]){relayed[2 * i], relayed[2 * i + 1], 0}, NULL, 16);
    }
    return NULL;
}

static void set_fork_agents(struct environment *environment, const char *sonde, const char *relayed)
{
    if (sonde[strspn(sonde, PLAIN_PATH_CHARACTERS)])
        return;
    for (size_t i = 0; i < COUNT_OF(fork_agent_variables); i++) {
        const char *users = getenv(fork_agent_variables[i]) ?: "";
        environment_set(environment, fork_agent_variables[i],
                        text_format("%s%s%s --relayed=%s --", users, *users ? " " : "", sonde, relayed));
    }
}

// Puts back what the user had.
static void unset_fork_agents(void)
{
    for (size_t i = 0; i < COUNT_OF(fork_agent_variables); i++) {
        AUTO(text_free) char *agent = text_copy(getenv(fork_agent_variables[i]) ?: "");
        char *ours = strstr(agent, " --relayed=");
        if (!ours)
            continue;
        char *space = memrchr(agent, ' ', (size_t)(ours - agent));
        if (space) {
            *space = 0;
            setenv(fork_agent_variables[i], agent, 1);
        } else {
            unsetenv(fork_agent_variables[i]);
        }
    }
}

uint64_t relaying_new_launch_id(void)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) < 0)
        id = hash_mix(clock_ns(CLOCK_REALTIME), (uint64_t)getpid());
    return id | 1;
}

char *relaying_tell(struct environment *environment, const struct buffer *spelled, uint64_t launch_id,
                    const char *folder)
{
    char *relayed = encode(spelled, launch_id, folder);
    environment_set(environment, RELAYED_VARIABLE, text_copy(relayed));
    environment_set(environment, RELAY_PROGRAM_VARIABLE, text_copy(environment_find_sonde()));
    environment_set(environment, RELAY_WATCH_VARIABLE, placement_watch_list());
    return relayed;
}

// True if the ranks have given up `result->folder`, which is then replaced.
static bool follow_ranks(uint64_t launch_id, struct launch_result *result)
{
    char *moved = slow_disk_find_moved(launch_id);
    if (moved) {
        text_free(&result->folder);
        result->folder = moved;
    }
    return moved;
}

// The launcher has ended, so a rank whose file is not there is not coming, but one that was killed may have a
// collector still at work.
static struct error *read_ranks(const struct launch_options *options, const char *launcher,
                                uint64_t launch_id, uint64_t end_ns, struct launch_result *result)
{
    struct error *err = slow_disk_check(result->folder);
    if (err && !follow_ranks(launch_id, result))
        return err;
    error_free(&err);
    if (!folder_holds(result->folder, FORMAT_FILE_PATTERN) && !follow_ranks(launch_id, result)) {
        folder_release(result->folder);
        text_free(&result->folder);
        if (strcmp(launcher, "mpirun_rsh") == 0)
            return error_new("there is no profile: mpirun_rsh hands sonde's variables to the ranks only with "
                             "-export. Add that, or put sonde after it, as in `mpirun_rsh ... sonde ./app`");
        return error_new(
            "there is no profile: %s started no rank that sonde could follow. If it did start some, "
            "put sonde after it, as in `%s ... sonde ./app`",
            launcher, launcher);
    }
    if (!gather_ranks(result->folder, 0, end_ns + GATHER_MS * NS_PER_MS))
        follow_ranks(launch_id, result);
    return options->is_quiet ? NULL : gather_read(result->folder, end_ns, &result->profile);
}

bool relaying_run(const struct launch_options *options, char **command, struct launch_result *result,
                  int *status, struct error **err)
{
    AUTO(environment_free) struct environment environment;
    environment_init(&environment);
    AUTO(error_free) struct error *no_relay = environment_preload(&environment, RELAY_FILE_NAME);
    if (no_relay)
        return false;

    // Under `srun sonde torchrun`, each host has one of us.
    struct placement place = placement_find();
    bool is_one_of_many = placement_has_company(&place);
    uint64_t launch_id = is_one_of_many ? place.launch_id : relaying_new_launch_id();
    const char *launcher = path_name(launcher_in(command));
    result->folder = slow_disk_reserve(options->output, is_one_of_many ? place.name : NULL, launcher,
                                       launch_id, &result->has_avoided_disk);
    if (!result->folder)
        return false;
    AUTO(text_free) char *relayed = relaying_tell(&environment, &options->spelled, launch_id, result->folder);
    set_fork_agents(&environment, environment_find_sonde(), relayed);

    struct inherited_signals inherited;
    spawn_take_signals(&inherited);
    pid_t job;
    *err = spawn_job(NULL, command, environment.variables.items, &inherited, &job, status);
    if (*err) {
        folder_release(result->folder);
        text_free(&result->folder);
        return true;
    }
    fd_close_all_but((int[]){STDERR_FILENO, environment.folder_fd}, 2);
    struct outcome outcome;
    supervise_job(job, NULL, -1, &outcome);
    result->wait_status = (int)outcome.wait_status;
    result->speaks = !is_one_of_many || place.rank == 0;
    if (result->speaks)
        result->trouble = read_ranks(options, launcher, launch_id, outcome.end_ns, result);
    return true;
}

// Launchers also look for a program in the working folder.
static void find_like_launcher(char **command)
{
    static char here[NAME_MAX + sizeof "./"];
    AUTO(text_free) char *found = spawn_find(command[0]);
    if (*found || access(command[0], X_OK) < 0)
        return;
    snprintf(here, sizeof here, "./%s", command[0]);
    command[0] = here;
}

// A task's prolog and epilog have all its variables, and the task may have theirs.
static bool is_task_script(const struct placement *place)
{
    const char *task = getenv("SLURM_TASK_PID");
    return strcmp(place->launcher, "slurm") == 0 && getenv("SLURM_SCRIPT_CONTEXT") &&
           (!task || strtol(task, NULL, 10) != getpid());
}

bool relaying_is_spawned(void)
{
    return getenv("OMPI_PARENT_PORT") || getenv("PMI_SPAWNED");
}

void relaying_clear(char **command)
{
    find_like_launcher(command);
    unsetenv(RELAYED_VARIABLE);
    unsetenv(RELAY_PROGRAM_VARIABLE);
    unsetenv(RELAY_WATCH_VARIABLE);
    unset_fork_agents();
}

struct error *relaying_arrive(const struct launch_options *options, char **command, struct placement *place,
                              int *status)
{
    bool is_sonde = strcmp(path_name(command[0]), "sonde") == 0;
    if (!place->launcher || is_sonde || is_task_script(place) || launcher_in(command) ||
        is_launcher_daemon(command)) {
        AUTO(text_free) char *watched = placement_watch_list();
        setenv(RELAY_WATCH_VARIABLE, watched, 1);
        setenv(RELAYED_VARIABLE, options->relayed, 1);
        find_like_launcher(command);
        return spawn_in_place(command, status);
    }
    // The ranks of MPI_Comm_spawn count from 0 again, so they keep the id of their own world.
    if (!relaying_is_spawned()) {
        place->launch_id = options->relayed_launch_id;
        place->arrival = (struct arrival){0};
    }
    placement_name_by_id(place);
    relaying_clear(command);
    return NULL;
}
