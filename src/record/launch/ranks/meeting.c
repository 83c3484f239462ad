#include "record/launch/ranks/meeting.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/collector.h"
#include "record/collect/ingest.h"
#include "record/launch/spawn.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_TRIES = 200, RETRY_PAUSE_US = 2000, ANSWER_TIMEOUT_S = 10 };

struct meeting {
    struct sockaddr_un address;
    socklen_t address_size;
    struct channel_settings settings;
    const struct buffer *own_directories;
};

// A collector serves only ranks that ask the same of it, and to which pids and paths mean what they do to it.
static void name_meeting(struct meeting *meeting, uint64_t launch_id)
{
    static const char *const views[] = {"/proc/self/ns/pid",
                                        "/proc/self/ns/ipc",
                                        "/proc/self/ns/mnt",
                                        "/proc/self/ns/uts",
                                        "/proc/self/ns/user",
                                        "/proc/self/exe",
                                        "."};
    meeting->settings.creator_pid = 0;
    uint64_t hash = hash_mix(launch_id, hash_bytes(&meeting->settings, sizeof meeting->settings));
    hash = hash_mix(hash, hash_bytes(meeting->own_directories->bytes, meeting->own_directories->size));
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(views); i++)
        hash = hash_mix(hash, stat(views[i], &status) == 0 ? status.st_ino : 0);
    meeting->address.sun_family = AF_UNIX;
    int length = snprintf(meeting->address.sun_path + 1, sizeof meeting->address.sun_path - 1,
                          "sonde-%u-%016jx", geteuid(), (uintmax_t)hash);
    meeting->address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static void set_timeouts(int socket, time_t seconds)
{
    struct timeval timeout = {.tv_sec = seconds};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

static bool knock(const struct meeting *meeting, int socket)
{
    return connect(socket, (const struct sockaddr *)&meeting->address, meeting->address_size) == 0;
}

static __attribute__((noreturn)) void collect(struct meeting *meeting, int listener)
{
    meeting->settings.creator_pid = (uint32_t)getpid();
    struct collector *collector =
        collector_new(ingest_sampling(&meeting->settings), meeting->own_directories);
    collector_open_listener(collector, &meeting->settings, listener);
    collector_run(collector);
    _exit(0);
}

// False if another rank was first.
static bool start_collector(struct meeting *meeting, int ours)
{
    AUTO(fd_close) int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, (const struct sockaddr *)&meeting->address, meeting->address_size) < 0 ||
        listen(listener, SOMAXCONN) < 0 || !knock(meeting, ours))
        return false;
    if (spawn_detached("collector", &listener, 1))
        collect(meeting, listener);
    return true;
}

int meeting_join(uint64_t launch_id, const struct channel_settings *settings,
                 const struct buffer *own_directories, char **channel_address)
{
    struct meeting meeting = {.settings = *settings, .own_directories = own_directories};
    name_meeting(&meeting, launch_id);
    bool has_started_one = false;
    for (int tries = 0; tries < MOST_TRIES && !has_started_one; tries++, usleep(RETRY_PAUSE_US)) {
        AUTO(fd_close) int ours = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        set_timeouts(ours, ANSWER_TIMEOUT_S);
        if (!knock(&meeting, ours)) {
            if (errno != ECONNREFUSED)
                return -1;
            has_started_one = start_collector(&meeting, ours);
            if (!has_started_one)
                continue;
        }
        if (!peer_is_same_user(ours))
            return -1;
        AUTO(buffer_free) struct buffer bytes = {0};
        enum message_type type;
        errno = 0;
        if (message_receive(ours, &type, &bytes) && type == MESSAGE_CHANNEL) {
            *channel_address = text_copy(bytes.size ? bytes.bytes : "");
            set_timeouts(ours, 0);
            int joined = ours;
            ours = -1;
            return joined;
        }
        // One that hung up was just leaving, but one that does not answer is stuck.
        if (errno == EAGAIN)
            return -1;
    }
    return -1;
}
