#include "record/launch/ranks/slow_disk.h"

#include "base/launchers.h"
#include "core/alloc.h"
#include "core/file.h"
#include "profile/format.h"
#include "record/collect/protocol.h"
#include "record/collect/saver.h"
#include "record/launch/ranks/placement.h"
#include "record/launch/spawn.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// Its texts must not be our arguments, which the helper overwrites.
struct question {
    char *(*answer)(const struct question *question); // a folder, or null
    const char *folder, *name, *program;
    uint64_t launch_id;
    unsigned place;
    bool claims; // a late answer's folder is then given back
};

static __attribute__((noreturn)) void help(const struct question *question, int socket)
{
    const char *folder = question->answer(question) ?: "";
    if (!message_send(socket, MESSAGE_FOLDER, folder, strlen(folder)) && *folder && question->claims)
        folder_release(folder);
    _exit(0);
}

// False if there is no answer in time. If no helper can be started, the caller finds the answer itself.
static bool ask(const struct question *question, int patience_s, char **folder)
{
    int ends[2] = {-1, -1};
    bool has_socket = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    if (has_socket && spawn_detached("disk-check", &ends[1], 1))
        help(question, ends[1]);
    fd_close(&ends[1]);
    AUTO(fd_close) int socket = ends[0];
    if (has_socket && poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, patience_s * 1000) == 0)
        return false;
    AUTO(buffer_free) struct buffer bytes = {0};
    enum message_type type;
    if (!message_receive(socket, &type, &bytes))
        *folder = question->answer(question);
    else if (bytes.size)
        *folder = text_copy(bytes.bytes);
    return true;
}

static char *reserve(const struct question *question)
{
    return store_reserve(question->folder, question->name, question->program, question->launch_id,
                         question->place);
}

char *slow_disk_reserve(const char *wanted, const char *name, const char *program, uint64_t launch_id,
                        bool *has_hung)
{
    AUTO(text_free) char *its_wanted = wanted ? text_copy(wanted) : NULL, *its_program = text_copy(program);
    struct question question = {reserve, its_wanted, name, its_program, launch_id, .claims = true};
    char *folder = NULL;
    for (*has_hung = false; question.place < STORE_PLACES; *has_hung = true) {
        if (ask(&question, *has_hung ? SPARE_PATIENCE_S : DISK_PATIENCE_S, &folder))
            break;
        question.place += !question.folder;
        question.folder = NULL;
    }
    return folder;
}

static char *list(const struct question *question)
{
    folder_holds(question->folder, FORMAT_FILE_PATTERN);
    return NULL;
}

struct error *slow_disk_check(const char *folder)
{
    if (ask(&(struct question){list, folder}, DISK_PATIENCE_S, &(char *){NULL}))
        return NULL;
    return error_new("the disk of %s does not answer. When it does, run `sonde report %s`", folder, folder);
}

// Only the ranks know which kind of launcher has started them.
static char *find_moved(const struct question *question)
{
    char *folder = NULL;
    for (const struct launcher *launcher = launchers; launcher->name && !folder; launcher++) {
        struct placement place = {.launcher = launcher->name, .launch_id = question->launch_id};
        placement_name_by_id(&place);
        folder = store_find(place.name, place.launch_id, question->place);
    }
    return folder;
}

char *slow_disk_find_moved(uint64_t launch_id)
{
    char *folder = NULL;
    for (unsigned place = 0; place < STORE_PLACES && !folder; place++)
        ask(&(struct question){find_moved, .launch_id = launch_id, .place = place}, SPARE_PATIENCE_S,
            &folder);
    return folder;
}
