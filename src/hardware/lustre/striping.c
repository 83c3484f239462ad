#include "hardware/lustre/striping.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

// The kernel's interface, from Lustre's lustre_user.h, used as llapi_file_open_param uses it. liblustreapi
// itself is not loaded: its constructor calls srandom(), which would change a job's random numbers.
enum {
    LUSTRE_MAGIC = 0x0BD00BD0,
    LAYOUT_MAGIC = 0x0BD10BD0,         // LOV_USER_MAGIC_V1
    DELAY_LAYOUT = O_NOCTTY | O_ASYNC, // O_LOV_DELAY_CREATE
    SET_LAYOUT = _IOW('f', 154, long), // LL_IOC_LOV_SETSTRIPE
    ANY_SERVER = UINT16_MAX,
    NEW_FILE = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
};

// struct lov_user_md_v1. Zero asks for the default.
struct layout {
    uint32_t magic, pattern;
    uint64_t object[2];
    uint32_t stripe_bytes;
    uint16_t stripe_count, first_server;
};

static bool is_on_lustre(const char *path)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == LUSTRE_MAGIC;
}

int file_create_unstriped(const char *path, mode_t mode)
{
    bool needs_layout = is_on_lustre(path);
    int fd = open(path, NEW_FILE | (needs_layout ? DELAY_LAYOUT : 0), mode);
    struct layout layout = {LAYOUT_MAGIC, .stripe_count = 1, .first_server = ANY_SERVER};
    if (fd >= 0 && needs_layout && ioctl(fd, SET_LAYOUT, &layout) < 0) {
        // Any layout will do, and the next open for writing gives the folder's.
        close(fd);
        fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    }
    return fd < 0 ? -errno : fd;
}
