#include "record/launch/fetch.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "profile/read.h"
#include "record/launch/ranks/gather.h"
#include "record/launch/ranks/script.h"
#include "record/launch/ranks/summary_printer.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

// A second SIGTERM often follows the first at once, and must not cost the profile.
enum { DEAF_MS = 2000, LISTEN_INTERVAL_MS = 100 };

// False if the user has given up on a collector that is stuck, as on a file system that does not answer.
static bool wait_for_message(int socket)
{
    sigset_t impatient;
    sigemptyset(&impatient);
    sigaddset(&impatient, SIGINT);
    sigaddset(&impatient, SIGTERM);
    for (int waited_ms = 0;
         poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, LISTEN_INTERVAL_MS) == 0;
         waited_ms += LISTEN_INTERVAL_MS)
        if (sigtimedwait(&impatient, NULL, &(struct timespec){0}) > 0 && waited_ms >= DEAF_MS)
            return false;
    return true;
}

// False if the collector did not finish.
static bool await_collector(int socket, int printer, struct launch_result *result, struct buffer *unsaved)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    enum message_type type;
    while (wait_for_message(socket) && message_receive(socket, &type, &bytes)) {
        if (type == MESSAGE_DONE)
            return true;
        if (type == MESSAGE_SUMMARY) {
            result->speaks = true;
            continue;
        }
        text_free(&result->folder);
        if (type == MESSAGE_FOLDER)
            result->folder = text_copy(bytes.bytes);
        else
            buffer_append(unsaved, bytes.bytes, bytes.size);
        summary_printer_tell_folder(printer, result->folder);
    }
    if (result->collector_pid > 0)
        kill(result->collector_pid, SIGKILL);
    return false;
}

struct error *fetch_profile(const struct launch_options *options, const struct placement *place, int socket,
                            int printer, const struct outcome *outcome, struct launch_result *result)
{
    AUTO(buffer_free) struct buffer unsaved = {0};
    message_send(socket, MESSAGE_OUTCOME, outcome, sizeof *outcome);
    if (!await_collector(socket, printer, result, &unsaved))
        return result->folder
                   ? error_new("the collector ended before the job did; the profile up to then is in %s",
                               result->folder)
                   : error_new("the collector ended before the job did, and there is no profile");
    if (!wants_summary(options) || !result->speaks)
        return result->folder ? NULL : error_new("the profile could not be saved anywhere");
    uint64_t patience_ms = outcome->wait_status ? GATHER_AFTER_FAILURE_MS : GATHER_MS;
    if (result->folder && place->launcher)
        gather_ranks(result->folder, place->size, outcome->end_ns + patience_ms * NS_PER_MS);
    if (result->folder)
        return gather_read(result->folder, outcome->end_ns, &result->profile);
    result->profile = profile_new();
    struct error *err = profile_parse(result->profile, "the profile", unsaved.bytes, unsaved.size);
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
