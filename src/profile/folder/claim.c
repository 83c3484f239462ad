#include "profile/folder/claim.h"

#include "core/alloc.h"
#include "core/file.h"
#include "hardware/lustre/striping.h"
#include "profile/folder/liveness.h"
#include "profile/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEAT_FILE ".seat-%016jx"
#define CLOSED_FILE ".closed"

enum { MOST_LOOKS = 100, LOOK_PAUSE_US = 10000, MOST_ID_BYTES = 64, FEW_FILES = 8 };

bool folder_holds(const char *folder, const char *pattern)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const struct dirent *entry;
    do
        entry = readdir(listing);
    while (entry && fnmatch(pattern, entry->d_name, FNM_PERIOD) != 0);
    closedir(listing);
    return entry != NULL;
}

// The file is empty for a moment after it is made.
static uint64_t read_id(const char *folder, const char *name)
{
    AUTO(text_free) char *path = text_format("%s/%s", folder, name);
    AUTO(buffer_free) struct buffer text = {0};
    struct stat status;
    for (int looks = 0; looks < MOST_LOOKS && stat(path, &status) == 0 && S_ISREG(status.st_mode); looks++) {
        AUTO(error_free) struct error *err = file_read(path, MOST_ID_BYTES, &text);
        if (err || text.size)
            return err ? 0 : strtoull(text.bytes, NULL, 16);
        usleep(LOOK_PAUSE_US);
    }
    return 0;
}

uint64_t folder_launch(const char *folder)
{
    return read_id(folder, FORMAT_LAUNCH_FILE);
}

static int write_id(const char *folder, const char *name, uint64_t id)
{
    AUTO(text_free) char *path = text_format("%s/%s", folder, name);
    AUTO(text_free) char *text = text_format("%016jx\n", (uintmax_t)id);
    AUTO(fd_close) int fd = file_create_unstriped(path, 0600);
    int rc = fd < 0 ? fd : file_write_all(fd, text, strlen(text));
    if (rc < 0 && fd >= 0)
        unlink(path);
    return rc;
}

int folder_claim(const char *folder, uint64_t launch_id)
{
    bool is_new = mkdir(folder, 0700) == 0;
    struct stat status;
    if ((!is_new && errno != EEXIST) || stat(folder, &status) < 0)
        return -errno;
    if (!S_ISDIR(status.st_mode))
        return -EEXIST;

    int rc = folder_holds(folder, "*") ? -EEXIST : write_id(folder, FORMAT_LAUNCH_FILE, launch_id);
    if (rc < 0 && rc != -EEXIST && is_new)
        rmdir(folder);
    if (rc != -EEXIST)
        return rc;
    uint64_t owner = folder_launch(folder);
    if (owner)
        return owner == launch_id ? 0 : -EEXIST;
    return folder_holds(folder, FORMAT_FILE_PATTERN) ? -EEXIST : -ENOTEMPTY;
}

void folder_take_seat(const char *folder, const struct arrival *arrival)
{
    AUTO(text_free) char *name = text_format(SEAT_FILE, (uintmax_t)arrival->seat);
    if (!arrival->ticket || write_id(folder, name, arrival->ticket) != -EEXIST)
        return;
    uint64_t ticket = read_id(folder, name);
    if (ticket && ticket != arrival->ticket)
        write_id(folder, CLOSED_FILE, arrival->ticket);
}

bool folder_is_closed(const char *folder)
{
    AUTO(text_free) char *path = text_format("%s/" CLOSED_FILE, folder);
    return access(path, F_OK) == 0;
}

bool rank_file_is_sealed(int fd)
{
    char tail[FORMAT_SEAL_BYTES];
    return lseek(fd, -FORMAT_SEAL_BYTES, SEEK_END) >= 0 && read(fd, tail, sizeof tail) == sizeof tail &&
           memcmp(tail, FORMAT_SEAL, sizeof tail) == 0;
}

bool folder_had_rank_end_before(const char *folder, time_t moment)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool found = false;
    int looks = 0;
    for (const struct dirent *entry; !found && looks < FEW_FILES && (entry = readdir(listing));) {
        if (fnmatch(FORMAT_FILE_PATTERN, entry->d_name, 0) != 0)
            continue;
        looks++;
        AUTO(fd_close) int fd = openat(dirfd(listing), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        struct stat status;
        found = fd >= 0 && fstat(fd, &status) == 0 &&
                status.st_mtime < moment - (rank_file_is_sealed(fd) ? 0 : LONGEST_SILENCE_S);
    }
    closedir(listing);
    return found;
}

void folder_release(const char *folder)
{
    AUTO(text_free) char *path = text_format("%s/" FORMAT_LAUNCH_FILE, folder);
    unlink(path);
    rmdir(folder);
}
