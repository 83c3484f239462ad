// The calls that change what a descriptor or a relative path stands for. One that was closed unseen, as by
// close_range, is forgotten when its number is given out again.
#include "job/files/wrap.h"

#include <dirent.h>

// In the child of a vfork, the copy is not its parent's.
static void copy(int from, int to)
{
    struct path_place place = descriptor_known(from);
    descriptor_set(to,
                   place.node && files.image && files.agent->is_recording() ? place : (struct path_place){0});
}

static void forget_pair(int result, const int *pair)
{
    if (result == 0) {
        descriptor_forget(pair[0]);
        descriptor_forget(pair[1]);
    }
}

// clang-format off
WRAP(int, dup, (int fd), (fd), copy(fd, result))
WRAP(int, dup2, (int fd, int to), (fd, to), copy(fd, result))
WRAP(int, dup3, (int fd, int to, int flags), (fd, to, flags), copy(fd, result))
WRAP(int, pipe, (int *pair), (pair), forget_pair(result, pair))
WRAP(int, pipe2, (int *pair, int flags), (pair, flags), forget_pair(result, pair))
WRAP(int, socketpair, (int domain, int type, int protocol, int *pair), (domain, type, protocol, pair),
     forget_pair(result, pair))
WRAP(int, socket, (int domain, int type, int protocol), (domain, type, protocol), descriptor_forget(result))
WRAP(int, chdir, (const char *path), (path), working_directory_forget())
WRAP(int, fchdir, (int fd), (fd), working_directory_forget())
// clang-format on

EXPORT int wrapped_close(int fd) __asm__("close");
EXPORT int wrapped_closedir(DIR *folder) __asm__("closedir");

// An int is passed in the same register as a pointer.
int wrapped_close(int fd)
{
    return count_close(fd, HIDDEN_BY(close), (void *)(long)fd);
}

int wrapped_closedir(DIR *folder)
{
    return count_close(folder ? NEXT(dirfd)(folder) : -1, HIDDEN_BY(closedir), folder);
}
