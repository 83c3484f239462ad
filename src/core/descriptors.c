#include "core/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALL_CLOSE_RANGE = 436 }; // from Linux 5.9

static void close_between(int first, int last)
{
    if (first > last || syscall(CALL_CLOSE_RANGE, first, last, 0) == 0)
        return;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        long fd = entry->d_name[0] == '.' ? -1 : strtol(entry->d_name, NULL, 10);
        if (fd >= first && fd <= last && fd != dirfd(folder))
            close((int)fd);
    }
    closedir(folder);
}

void fd_close_all_but(const int *kept, size_t count)
{
    for (int first = 0;;) {
        int next_kept = INT_MAX;
        for (size_t i = 0; i < count; i++)
            if (kept[i] >= first)
                next_kept = MIN(next_kept, kept[i]);
        close_between(first, next_kept - 1);
        if (next_kept == INT_MAX)
            break;
        first = next_kept + 1;
    }
    // A library that prints must not write into a file that took a standard descriptor's number.
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}
