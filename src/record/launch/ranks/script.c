#include "record/launch/ranks/script.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "channel/launchers.h"
#include "core/alloc.h"
#include "core/file.h"
#include "job/relay/relay.h"
#include "profile/folder/claim.h"
#include "profile/folder/store.h"
#include "profile/format.h"
#include "record/collect/launchers.h"
#include "record/launch/ranks/relaying.h"
#include "record/launch/ranks/slow_disk.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEDGER_NAME "sonde-ledger"

// In the file, each of these is followed by a NUL, and the options by another.
struct ledger {
    struct buffer bytes;
    const char *directory, *output; // the second is empty if there is none
    struct buffer spelled;          // a view
    const char *folders;            // up to the end of the bytes
};

static void ledger_free(struct ledger *ledger)
{
    buffer_free(&ledger->bytes);
}

static bool ledger_read(const char *path, struct ledger *ledger)
{
    AUTO(error_free) struct error *err = file_read(path, 64 << 20, &ledger->bytes);
    struct cursor in = cursor_over(ledger->bytes.bytes, err ? 0 : ledger->bytes.size);
    ledger->directory = cursor_string(&in);
    ledger->output = cursor_string(&in);
    ledger->spelled.bytes = (char *)in.at;
    while (*cursor_string(&in))
        ledger->spelled.size = (size_t)((const char *)in.at - ledger->spelled.bytes);
    ledger->folders = (const char *)in.at;
    return !in.failed;
}

int script_offer(const struct launch_options *options, const char *directory, struct environment *environment)
{
    // An outer sonde's offer does not hold for this job.
    if (getenv(SCRIPT_LEDGER_VARIABLE))
        environment_set(environment, SCRIPT_LEDGER_VARIABLE, text_copy(""));
    const char *sonde = environment_find_sonde();
    if (!directory || !sonde || options->runs > 1)
        return -1;
    AUTO(buffer_free) struct buffer head = {0};
    const char *texts[] = {directory, options->output ?: ""};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_append(&head, texts[i], strlen(texts[i]) + 1);
    buffer_append(&head, options->spelled.bytes, options->spelled.size);
    buffer_append(&head, "", 1);
    int fd = memfd_create(LEDGER_NAME, MFD_CLOEXEC);
    if (fd < 0 || file_write_all(fd, head.bytes, head.size) < 0) {
        fd_close(&fd);
        return -1;
    }
    environment_set(environment, SCRIPT_PROGRAM_VARIABLE, text_copy(sonde));
    environment_set(environment, SCRIPT_LEDGER_VARIABLE, text_format("/proc/%d/fd/%d", getpid(), fd));
    return fd;
}

// Its sonde may have ended, or be in another namespace, and the path then names another process's file.
static bool is_ledger(const char *path)
{
    static const char wanted[] = "/memfd:" LEDGER_NAME " (deleted)";
    char target[sizeof wanted + 1] = "";
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, wanted) == 0;
}

// It has a sonde of its own, or MPICH has started it to serve a process that is already running.
static bool is_to_be_left_alone(char **command)
{
    while (*command && strcmp(path_name(*command), "sonde") != 0 && strcmp(*command, "-pmi_args") != 0)
        command++;
    return *command;
}

// False if the ranks cannot be relayed to.
static bool prepare_relay(const char *ledger_path, const char *launcher, struct environment *environment)
{
    AUTO(ledger_free) struct ledger ledger = {0};
    AUTO(error_free) struct error *no_relay = environment_preload(environment, RELAY_FILE_NAME);
    // The descriptor would not outlive the exec.
    if (no_relay || environment->folder_fd >= 0 || !is_ledger(ledger_path) ||
        !ledger_read(ledger_path, &ledger))
        return false;
    AUTO(fd_close) int fd = open(ledger_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    uint64_t launch_id = relaying_new_launch_id();
    AUTO(text_free) char *wanted = store_name_for_ranks(ledger.directory, ledger.output, launcher);
    AUTO(text_free)
    char *reserved = fd < 0 ? NULL : slow_disk_reserve(wanted, NULL, launcher, launch_id, &(bool){false});
    if (!reserved)
        return false;
    AUTO(text_free) char *folder = realpath(reserved, NULL);
    if (!folder || file_write_all(fd, folder, strlen(folder) + 1) < 0) {
        folder_release(reserved);
        return false;
    }
    AUTO(text_free) char *relayed = relaying_tell(environment, &ledger.spelled, launch_id, folder);
    environment_set(environment, SCRIPT_LEDGER_VARIABLE, text_copy(SCRIPT_HANDED_OVER));
    return true;
}

struct error *script_launch(const char *path, char **command)
{
    AUTO(text_free) char *ledger_path = text_copy(getenv(SCRIPT_LEDGER_VARIABLE) ?: "");
    unsetenv(SCRIPT_LEDGER_VARIABLE);
    AUTO(environment_free) struct environment environment;
    environment_init(&environment);
    // The launcher must not die of a write of ours.
    sighandler_t inherited = signal(SIGXFSZ, SIG_IGN);
    bool relays = launcher_in(command) && !is_to_be_left_alone(command) &&
                  prepare_relay(ledger_path, command[0], &environment);
    (void)signal(SIGXFSZ, inherited);
    if (relays)
        execve(path, command, environment.variables.items);
    execv(path, command);
    return error_from_errno("%s", path);
}

static uint64_t modified_ns(const char *folder, const char *name)
{
    AUTO(text_free) char *path = text_format("%s/%s", folder, name);
    struct stat status;
    return stat(path, &status) == 0 ? timespec_ns(status.st_mtim) : 0;
}

void script_find_launches(int ledger_fd, struct script_launches *launches)
{
    AUTO(text_free) char *path = text_format("/proc/self/fd/%d", ledger_fd);
    AUTO(ledger_free) struct ledger ledger = {0};
    // It has grown if it is longer than what we wrote.
    struct stat status;
    if (fstat(ledger_fd, &status) < 0 || status.st_size == lseek(ledger_fd, 0, SEEK_CUR) ||
        !ledger_read(path, &ledger))
        return;
    AUTO(text_free) char *first_rank = text_format(FORMAT_FILE_NAME, 0);
    size_t here = strlen(ledger.directory);
    uint64_t longest_ns = 0;
    for (const char *folder = ledger.folders; folder < ledger.bytes.bytes + ledger.bytes.size;
         folder += strlen(folder) + 1) {
        // The launches lie side by side, on one disk.
        AUTO(error_free) struct error *hangs = folder == ledger.folders ? slow_disk_check(folder) : NULL;
        if (hangs)
            return;
        if (!folder_holds(folder, FORMAT_FILE_PATTERN)) {
            folder_release(folder);
            continue;
        }
        uint64_t span_ns = since(modified_ns(folder, FORMAT_LAUNCH_FILE), modified_ns(folder, first_rank));
        if (launches->count++ && span_ns < longest_ns)
            continue;
        longest_ns = span_ns;
        bool is_here = strncmp(folder, ledger.directory, here) == 0 && folder[here] == '/';
        text_free(&launches->folder);
        launches->folder = text_copy(is_here ? folder + here + 1 : folder);
    }
}

void script_make_newest(const struct script_launches *launches, const char *script_folder)
{
    AUTO(text_free) char *first_rank = text_format(FORMAT_FILE_NAME, 0);
    AUTO(text_free) char *path = text_format("%s/%s", launches->folder, first_rank);
    uint64_t script_ns = modified_ns(script_folder, first_rank);
    if (script_ns)
        utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, ns_timespec(script_ns + 1)},
                  0);
}
