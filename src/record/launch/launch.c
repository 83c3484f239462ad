#include "record/launch/launch.h"

#include "base/clock.h"
#include "base/program.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/collector.h"
#include "record/collect/ingest.h"
#include "record/collect/launchers.h"
#include "record/launch/counters.h"
#include "record/launch/environment.h"
#include "record/launch/fetch.h"
#include "record/launch/gpu_probes.h"
#include "record/launch/ranks/meeting.h"
#include "record/launch/ranks/relaying.h"
#include "record/launch/ranks/script.h"
#include "record/launch/ranks/summary_printer.h"
#include "record/launch/sample_on.h"
#include "record/launch/spawn.h"
#include "record/launch/supervise.h"
#include "record/launch/timers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct channel_settings settings_for(const struct launch_options *options)
{
    uint64_t tick_ns = timers_tick_ns();
    return (struct channel_settings){.period_ns = options->rate_hz ? NS_PER_S / options->rate_hz : tick_ns,
                                     .tick_ns = tick_ns,
                                     .keeps_rate = options->rate_hz != 0,
                                     .creator_pid = (uint32_t)getpid(),
                                     .traces_files = !options->omits_file_trace,
                                     .timers_intrude = timers_intrude(),
                                     .counts_calls = options->counts_calls,
                                     .traces_memory = !options->omits_memory_trace,
                                     .keeps_interpreter_frames = options->keeps_interpreter_frames};
}

// A rank gets a socket to its host's collector. A plain run, or a rank that can find none, gets a channel.
static struct error *prepare_sampling(const struct launch_options *options, const struct placement *place,
                                      const char *program, struct channel_reader *channel, int *socket,
                                      struct environment *environment)
{
    struct channel_settings settings = settings_for(options);
    sample_on_describe(options, &settings.sampled);
    if (options->counters)
        environment_set(environment, COUNTERS_VARIABLE, text_copy(options->counters));
    AUTO(text_free) char *address = NULL;
    if (place->launcher)
        *socket = meeting_join(place->launch_id, &settings, &options->own_directories, &address);
    struct error *err = address ? NULL : channel_create(&settings, 0, channel);
    if (address && !*address)
        err = error_new("no shared memory is available");
    if (!err && program && program_is_foreign(program, NULL))
        err = error_new("the program is 32-bit, or for another kind of machine");
    if (!err)
        err = environment_preload(environment, AGENT_FILE_NAME);
    // Julia then registers its code for debuggers, and generates the same: see jl_init_llvm in its
    // codegen.cpp.
    if (!err && !getenv("ENABLE_GDBLISTENER"))
        environment_set(environment, "ENABLE_GDBLISTENER", text_copy("1"));
    if (!err && options->keeps_r_source)
        err = environment_keep_r_source(environment);
    if (!err)
        err = gpu_probes_offer(environment, place, options->omits_gpu_trace ? NULL : options->gpu_trace ?: "auto");
    if (!err)
        environment_set(environment, CHANNEL_VARIABLE,
                        address ? text_copy(address) : channel_address_text(channel));
    return err;
}

struct error *launch_prepare_plain(struct channel_reader *channel, struct environment *environment)
{
    return prepare_sampling(&(struct launch_options){0}, &(struct placement){0}, NULL, channel, &(int){-1},
                            environment);
}

static __attribute__((noreturn)) void collect(struct channel_reader *channel,
                                              const struct job_request *request, int socket)
{
    struct collector *collector =
        collector_new(ingest_sampling(&channel->settings), &request->own_directories);
    ingest_open(collector_add_job(collector, request, (struct job_source){0}, socket), channel);
    collector_run(collector);
    _exit(0);
}

// Hydra kills every rank as soon as one's socket to it closes, which must wait until we have said how ours
// ended.
static int launcher_socket(void)
{
    const char *number = getenv("PMI_FD");
    return number ? (int)strtol(number, NULL, 10) : -1;
}

static struct error *record(const struct launch_options *options, struct placement place, char **command,
                            struct launch_result *result, int *status)
{
    AUTO(environment_free) struct environment environment;
    environment_init(&environment);
    AUTO(channel_close) struct channel_reader channel = {0};
    struct inherited_signals inherited;
    spawn_take_signals(&inherited);
    AUTO(fd_close) int socket = -1;
    AUTO(text_free) char *program = spawn_find(command[0]);
    AUTO(error_free)
    struct error *unsampled = prepare_sampling(options, &place, program, &channel, &socket, &environment);

    // Copies, since the collector overwrites its arguments.
    AUTO(buffer_free) struct buffer arguments = {0};
    for (char **argument = command; *argument; argument++)
        buffer_append(&arguments, *argument, strlen(*argument) + 1);
    AUTO(text_free) char *output = options->output ? text_copy(options->output) : NULL;
    AUTO(text_free) char *directory = getcwd(NULL, 0);
    AUTO(fd_close) int ledger = place.launcher ? -1 : script_offer(options, directory, &environment);
    struct job_request request = {.supervisor_pid = (uint32_t)getpid(),
                                  .saves_source = !options->omits_source,
                                  .rank = place.rank,
                                  .size = place.size,
                                  .launch_id = place.launcher ? place.launch_id : channel.nonce,
                                  .arrival = place.arrival,
                                  .launcher = place.launcher,
                                  .launch_name = place.name,
                                  .output = output,
                                  .directory = directory,
                                  .why_unsampled = unsampled ? unsampled->message : NULL,
                                  .command = arguments,
                                  .own_directories = options->own_directories};

    AUTO(counters_close) struct run_counters counters;
    counters_open(options, program, &counters);
    request.start_epoch_us = clock_ns(CLOCK_REALTIME) / NS_PER_US;
    request.start_ns = clock_ns(CLOCK_MONOTONIC);
    pid_t job;
    struct error *err = spawn_job(program, command, environment.variables.items, &inherited, &job, status);
    if (err)
        return err;
    request.pid = (uint32_t)job;
    counters_close_all_but(
        &counters, (int[]){STDERR_FILENO, environment.folder_fd, socket, launcher_socket(), ledger}, 5);

    if (socket >= 0)
        request_send(socket, &request);
    else if ((result->collector_pid = spawn_aside("collector", &socket)) == 0)
        collect(&channel, &request, socket);
    if (result->collector_pid < 0)
        result->trouble = error_from_errno("there is no profile: the collector could not be started");
    AUTO(fd_close) int printer = -1;
    if (place.launcher && place.rank == 0 && wants_summary(options) &&
        summary_printer_start(socket, place.size, &printer, result))
        return NULL;

    struct outcome outcome;
    supervise_job(job, &counters, socket, &outcome);
    result->wait_status = (int)outcome.wait_status;
    counters_send(&counters, &outcome, socket);
    fetch_launches(options, ledger, socket, &result->launches);
    if (!result->trouble)
        result->trouble = fetch_profile(options, &place, socket, printer, &outcome, result);
    if (result->launches.count && result->folder)
        script_make_newest(&result->launches, result->folder);
    if (place.launcher && result->profile && result->folder && !summary_printer_take_turn(result->folder)) {
        profile_free(&result->profile);
        result->speaks = false;
    }
    summary_printer_dismiss(printer, result);
    return NULL;
}

struct error *launch_run(const struct launch_options *options, char **command, struct launch_result *result,
                         int *status)
{
    struct placement place = placement_find();
    struct error *err = NULL;
    if (options->relayed)
        err = relaying_arrive(options, command, &place, status);
    else if (launcher_in(command) && relaying_run(options, command, result, status, &err))
        return err;
    else if (!placement_has_company(&place))
        place = (struct placement){0};
    if (!err)
        err = record(options, place, command, result, status);
    // A spawned world's profile is never where the launch's is, which is no cause to break a silence.
    if (options->is_quiet && relaying_is_spawned())
        result->speaks = false;
    return err;
}

void launch_result_free(struct launch_result *result)
{
    // One that was killed while it was stuck in the kernel may stay stuck.
    if (result->collector_pid > 0)
        waitpid(result->collector_pid, NULL, result->trouble ? WNOHANG : 0);
    result->collector_pid = 0;
    text_free(&result->folder);
    profile_free(&result->profile);
    error_free(&result->trouble);
    text_free(&result->launches.folder);
    profile_free(&result->launches.profile);
}
