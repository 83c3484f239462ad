#include "record/launch/ranks/summary_printer.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "hardware/lustre/striping.h"
#include "profile/format.h"
#include "record/collect/protocol.h"
#include "record/launch/ranks/gather.h"
#include "record/launch/spawn.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// A file system that does not answer must not keep the launcher waiting on our pipe.
enum { LONGEST_LIFE_S = 3 };

bool summary_printer_take_turn(const char *folder)
{
    AUTO(text_free) char *path = text_format("%s/" FORMAT_REPORTED_FILE, folder);
    AUTO(fd_close) int fd = file_create_unstriped(path, 0600);
    return fd != -EEXIST;
}

// Takes each folder that is named until the other side hangs up, and returns the last message's type.
static enum message_type listen_to(int socket, struct launch_result *result)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    enum message_type type = MESSAGE_FOLDER;
    while (message_receive(socket, &type, &bytes)) {
        if (type != MESSAGE_FOLDER)
            continue;
        text_free(&result->folder);
        result->folder = text_copy(bytes.bytes);
    }
    return type;
}

static void limit_life(void)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    signal(SIGALRM, SIG_IGN); // forgets one that was sent to the job
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    alarm(LONGEST_LIFE_S);
}

static bool has_summary(int supervisor, int collector, uint32_t size, struct launch_result *result)
{
    enum message_type last_word = listen_to(supervisor, result);
    if (last_word == MESSAGE_DONE)
        return false;
    limit_life();
    uint64_t end_ns = clock_ns(CLOCK_MONOTONIC);
    shutdown(collector, SHUT_WR);
    listen_to(collector, result);
    if (!result->folder)
        return false;
    gather_ranks(result->folder, size, end_ns + GATHER_MS * NS_PER_MS);
    AUTO(error_free) struct error *err = gather_read(result->folder, end_ns, &result->profile);
    bool others_run_on = !err && last_word == MESSAGE_SUMMARY && result->profile->live_ranks.count;
    return !err && !others_run_on && summary_printer_take_turn(result->folder);
}

bool summary_printer_start(int collector, uint32_t size, int *printer, struct launch_result *result)
{
    int ends[2];
    *printer = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    if (!spawn_detached("summary-printer", (int[]){STDERR_FILENO, collector, ends[1]}, 3)) {
        close(ends[1]);
        *printer = ends[0];
        return false;
    }
    if (!has_summary(ends[1], collector, size, result))
        _exit(0);
    return true;
}

void summary_printer_tell_folder(int printer, const char *folder)
{
    if (printer >= 0 && folder)
        message_send(printer, MESSAGE_FOLDER, folder, strlen(folder));
}

void summary_printer_dismiss(int printer, const struct launch_result *result)
{
    bool is_needed = result->wait_status && !result->speaks && !result->trouble;
    if (printer >= 0)
        message_send(printer, is_needed ? MESSAGE_SUMMARY : MESSAGE_DONE, NULL, 0);
}
