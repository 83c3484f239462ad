#include "unwind/perf_map.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "base/syscall.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

void perf_map_path(uint32_t pid, char path[static PERF_MAP_PATH_BYTES])
{
    static const char before[] = "/tmp/perf-", after[] = ".map";
    memcpy(path, before, sizeof before);
    char *end = path + sizeof before;
    for (uint32_t rest = pid; rest >= 10; rest /= 10)
        end++;
    memcpy(end, after, sizeof after);
    for (; end >= path + sizeof before; pid /= 10)
        *--end = (char)('0' + pid % 10);
}

// Anyone may write to /tmp, so only a plain file of the user's own counts.
bool perf_map_has_grown(struct perf_map *map, const char *path)
{
    struct stat file = {0};
    if (SYSCALL(newfstatat, AT_FDCWD, path, &file, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(file.st_mode) ||
        file.st_uid != SYSCALL(geteuid))
        return false;
    if (file.st_ino != map->inode || (uint64_t)file.st_size < map->offset)
        *map = (struct perf_map){file.st_ino};
    map->modified_ns = timespec_ns(file.st_mtim);
    return (uint64_t)file.st_size > map->offset;
}

size_t perf_map_read(struct perf_map *map, const char *path, char *bytes, size_t size)
{
    long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return 0;
    long got = SYSCALL(pread64, fd, bytes, size, map->offset);
    SYSCALL(close, fd);
    map->offset += (uint64_t)MAX(got, 0);
    return (size_t)MAX(got, 0);
}
