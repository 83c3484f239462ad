#include "record/launch/fetch.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "profile/read.h"
#include "record/launch/ranks/gather.h"
#include "record/launch/ranks/script.h"
#include "record/launch/ranks/summary_printer.h"
#include "record/system/procfs.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

// A second SIGTERM often follows the first at once, and must not cost the profile.
enum { DEAF_MS = 2000, LISTEN_INTERVAL_MS = 100 };

// A collector that waits for a disk says so every few seconds.
enum { LONGEST_SILENCE_MS = 15000 };

// Whatever it was stopped for, the job is over now. 0 is for an unknown pid.
static void resume_if_stopped(pid_t collector)
{
    struct proc_stat stat;
    if (collector > 0 && proc_read_stat(NULL, (uint32_t)collector, 0, &stat) && stat.state == 'T')
        kill(collector, SIGCONT);
}

// False if the collector is stuck, or the user has given up on it.
static bool wait_for_message(int socket, pid_t collector, uint64_t start_ns)
{
    sigset_t impatient;
    sigemptyset(&impatient);
    sigaddset(&impatient, SIGINT);
    sigaddset(&impatient, SIGTERM);
    for (int waited_ms = 0;
         poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, LISTEN_INTERVAL_MS) == 0;
         waited_ms += LISTEN_INTERVAL_MS) {
        resume_if_stopped(collector);
        if (waited_ms >= LONGEST_SILENCE_MS || (sigtimedwait(&impatient, NULL, &(struct timespec){0}) > 0 &&
                                                clock_ns(CLOCK_MONOTONIC) >= start_ns + DEAF_MS * NS_PER_MS))
            return false;
    }
    return true;
}

// An error if the collector did not finish. `own_file` gets the rank's file, if that is sent.
static struct error *await_collector(int socket, int printer, struct launch_result *result,
                                     struct buffer *own_file)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    enum message_type type;
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    pid_t collector = result->collector_pid;
    bool answers;
    while ((answers = wait_for_message(socket, collector, start_ns)) &&
           message_receive(socket, &type, &bytes)) {
        if (type == MESSAGE_DONE) {
            if (*bytes.bytes) // it stays on, and is not to be waited for
                result->collector_pid = 0;
            return NULL;
        }
        result->speaks |= type == MESSAGE_SUMMARY;
        if (type == MESSAGE_PID && bytes.size == sizeof collector)
            memcpy(&collector, bytes.bytes, bytes.size);
        if (type == MESSAGE_BYTES)
            buffer_append(own_file, bytes.bytes, bytes.size);
        if (type == MESSAGE_FOLDER) {
            text_free(&result->folder);
            result->folder = bytes.size ? text_copy(bytes.bytes) : NULL;
            summary_printer_tell_folder(printer, result->folder);
        }
    }
    if (result->collector_pid > 0)
        kill(result->collector_pid, SIGKILL);
    const char *what = answers ? "ended before the job did" : "did not finish in time";
    return result->folder
               ? error_new("the collector %s; the profile up to then is in %s", what, result->folder)
               : error_new("the collector %s, and there is no profile", what);
}

struct error *fetch_profile(const struct launch_options *options, const struct placement *place, int socket,
                            int printer, const struct outcome *outcome, struct launch_result *result)
{
    AUTO(buffer_free) struct buffer own_file = {0};
    message_send(socket, MESSAGE_OUTCOME, outcome, sizeof *outcome);
    struct error *err = await_collector(socket, printer, result, &own_file);
    if (err)
        return err;
    if (wants_summary(options) && !result->speaks && result->folder)
        result->speaks = gather_is_first(result->folder, place, outcome->end_ns);
    if (!wants_summary(options) || !result->speaks)
        return result->folder ? NULL : error_new("the profile could not be saved anywhere");
    uint64_t patience_ms = outcome->wait_status ? GATHER_AFTER_FAILURE_MS : GATHER_MS;
    if (result->folder && place->launcher)
        gather_others(result->folder, place, outcome->end_ns + patience_ms * NS_PER_MS);
    if (result->folder && (place->launcher || !own_file.size))
        return gather_read(result->folder, outcome->end_ns, &result->profile);
    result->profile = profile_new();
    err = profile_parse(result->profile, "the profile", own_file.bytes, own_file.size);
    if (err)
        profile_free(&result->profile);
    return err;
}

void fetch_launches(const struct launch_options *options, int ledger, int socket,
                    struct script_launches *launches)
{
    script_find_launches(ledger, launches);
    if (!launches->count)
        return;
    message_send(socket, MESSAGE_LAUNCH, launches->folder, strlen(launches->folder));
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    gather_ranks(launches->folder, 0, now_ns + GATHER_MS * NS_PER_MS);
    AUTO(error_free)
    struct error *err = options->is_quiet ? NULL : gather_read(launches->folder, now_ns, &launches->profile);
}
