#include "record/attach/session.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/collector.h"
#include "record/launch/fetch.h"
#include "record/launch/spawn.h"
#include "record/system/procfs.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define STEP_NS (100 * NS_PER_MS)

typedef VEC(int) socket_list;

static void sockets_close(socket_list *sockets)
{
    VEC_EACH (socket, sockets)
        fd_close(socket);
    vec_free(sockets);
}

// Returns as fork does, but only in the parent. Each target has a socket, as each rank of a launch has.
static pid_t start_collector(const target_list *targets, const struct attach_options *options,
                             socket_list *ours)
{
    proc_raise_file_limit();
    AUTO(sockets_close) socket_list theirs = {0};
    for (int ends[2]; ours->count < targets->count;) {
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
            return -1;
        VEC_PUSH(ours, ends[0]);
        VEC_PUSH(&theirs, ends[1]);
    }
    pid_t supervisor = getpid(), pid = fork();
    if (pid != 0)
        return pid;
    fd_close_all_but(theirs.items, theirs.count);
    collector_run(targets_collector(targets, options, (uint32_t)supervisor, theirs.items));
    _exit(0);
}

bool session_is_interrupted(uint64_t patience_ns)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    struct timespec patience = ns_timespec(patience_ns);
    return sigtimedwait(&endings, NULL, &patience) > 0;
}

static bool any_lives(const target_list *targets)
{
    VEC_EACH (target, targets)
        if (target_lives(target))
            return true;
    return false;
}

// On a node of a Slurm job, the sonde on the login node says stop by closing our input.
static bool is_called_off(const struct attach_options *options)
{
    return options->launch_id && poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}

static void let_time_pass(const target_list *targets, const struct attach_options *options,
                          progress_function *progress)
{
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), length_ns = options->seconds * NS_PER_S;
    for (uint64_t elapsed_ns = 0; elapsed_ns < length_ns && any_lives(targets) && !is_called_off(options);
         elapsed_ns = since(start_ns, clock_ns(CLOCK_MONOTONIC))) {
        if (progress)
            progress(options, elapsed_ns);
        if (session_is_interrupted(MIN(STEP_NS, length_ns - elapsed_ns)))
            return;
    }
}

void session_record(const target_list *targets, const struct attach_options *options,
                    progress_function *progress, struct launch_result *result)
{
    spawn_take_signals(&(struct inherited_signals){0});
    AUTO(sockets_close) socket_list sockets = {0};
    result->collector_pid = start_collector(targets, options, &sockets);
    if (result->collector_pid < 0) {
        result->trouble = error_from_errno("there is no profile: the collector could not be started");
        return;
    }
    let_time_pass(targets, options, progress);
    struct outcome outcome = {.end_ns = clock_ns(CLOCK_MONOTONIC)};
    // All stop now, though each is then waited for in turn.
    for (size_t i = 1; i < sockets.count; i++)
        message_send(sockets.items[i], MESSAGE_OUTCOME, &outcome, sizeof outcome);
    struct launch_options wishes = {.is_quiet = options->is_quiet};
    VEC_EACH (socket, &sockets)
        if (!result->trouble)
            result->trouble = fetch_profile(&wishes, &(struct placement){0}, *socket, -1, &outcome, result);
}
