#include "record/launch/ranks/slow_disk.h"

#include "core/alloc.h"
#include "core/file.h"
#include "profile/format.h"
#include "record/collect/protocol.h"
#include "record/collect/saver.h"
#include "record/launch/spawn.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// Returns true in the new process. Each side gets its end of a socket, which is -1 if there is none.
static bool start_helper(int *socket)
{
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    bool is_helper = spawn_detached("disk-check", &ends[1], 1);
    *socket = ends[is_helper];
    if (!is_helper)
        close(ends[1]);
    return is_helper;
}

// A helper that could not be started has hung up, which counts as an answer.
static bool answers_in_time(int socket)
{
    return socket < 0 ||
           poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, DISK_PATIENCE_S * 1000) != 0;
}

char *slow_disk_reserve(const char *wanted, const char *name, const char *program, uint64_t launch_id)
{
    // Copies, since the helper overwrites its arguments.
    AUTO(text_free) char *its_wanted = wanted ? text_copy(wanted) : NULL, *its_program = text_copy(program);
    AUTO(fd_close) int socket = -1;
    if (start_helper(&socket)) {
        const char *folder = store_reserve(its_wanted, name, its_program, launch_id) ?: "";
        if (!message_send(socket, MESSAGE_FOLDER, folder, strlen(folder)) && *folder)
            folder_release(folder);
        _exit(0);
    }
    if (!answers_in_time(socket))
        return wanted ? slow_disk_reserve(NULL, name, program, launch_id) : NULL;
    AUTO(buffer_free) struct buffer folder = {0};
    enum message_type type;
    if (!message_receive(socket, &type, &folder))
        return store_reserve(wanted, name, program, launch_id);
    return folder.size ? text_copy(folder.bytes) : NULL;
}

struct error *slow_disk_check(const char *folder)
{
    AUTO(fd_close) int socket = -1;
    if (start_helper(&socket)) {
        folder_holds(folder, FORMAT_FILE_PATTERN);
        _exit(0);
    }
    return answers_in_time(socket)
               ? NULL
               : error_new("the disk of %s does not answer. When it does, run `sonde report %s`", folder,
                           folder);
}
