#include "core/striping.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum {
    LUSTRE_MAGIC = 0x0BD00BD0,
    LUSTRE_ANY_SERVER = -1,
    LUSTRE_MESSAGES_OFF = 0,
    NEW_FILE = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
};

typedef int lustre_open(const char *path, int flags, int mode, unsigned long long stripe_bytes,
                        int first_server, int stripe_count, int pattern);

static bool is_on_lustre(const char *path)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == LUSTRE_MAGIC;
}

// Null if the library is not installed.
static lustre_open *load_lustre(void)
{
    void *library = dlopen("liblustreapi.so.1", RTLD_LAZY);
    if (!library)
        library = dlopen("liblustreapi.so", RTLD_LAZY);
    if (!library)
        return NULL;
    void (*set_message_level)(int) = (void (*)(int))dlsym(library, "llapi_msg_set_level");
    if (set_message_level)
        set_message_level(LUSTRE_MESSAGES_OFF);
    return (lustre_open *)dlsym(library, "llapi_file_open");
}

int file_create_unstriped(const char *path, mode_t mode)
{
    int flags = NEW_FILE;
    lustre_open *open_with_layout = is_on_lustre(path) ? load_lustre() : NULL;
    if (open_with_layout) {
        int fd = open_with_layout(path, NEW_FILE, (int)mode, 0, LUSTRE_ANY_SERVER, 1, 0);
        if (fd >= 0 || fd == -EEXIST)
            return fd;
        // Where only the layout is refused, the file has been made, and any layout will do.
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
            flags &= ~O_EXCL;
    }
    int fd = open(path, flags, mode);
    return fd < 0 ? -errno : fd;
}
