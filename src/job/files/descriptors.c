// The calls that change what a descriptor or a relative path stands for. A descriptor is forgotten both
// when it is closed and when its number is given out again, since either may happen unseen.
#include "job/files/files.h"
#include "job/files/wrap.h"

#include <dirent.h>

static void copy(int from, int to)
{
    descriptor_set(to, descriptor_known(from));
}

static void forget_stream(FILE *stream)
{
    if (stream)
        descriptor_forget(NEXT(fileno)(stream));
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
WRAP(int, accept, (int fd, void *peer, void *size), (fd, peer, size), descriptor_forget(result))
WRAP(int, accept4, (int fd, void *peer, void *size, int flags), (fd, peer, size, flags), descriptor_forget(result))
WRAP(FILE *, tmpfile, (void), (), forget_stream(result))
WRAP(FILE *, tmpfile64, (void), (), forget_stream(result))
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

EXPORT int wrapped_pclose(FILE *stream) __asm__("pclose");

int wrapped_pclose(FILE *stream)
{
    int (*next)(FILE *) = HIDDEN_BY(pclose);
    forget_stream(stream);
    return next(stream);
}

// The child of a vfork often closes all that it has, and its parent should keep the names that it opened.
void files_closed(unsigned first, unsigned last)
{
    if (files.image && files.agent->is_recording())
        descriptors_forget(first, last);
}

// These are newer than some C libraries, so each has only a hidden version, as execveat has in agent/exec.c.
EXPORT int sonde_close_range(unsigned first, unsigned last, int flags);
EXPORT void sonde_closefrom(int first);
__asm__(".symver sonde_close_range, close_range@GLIBC_2.34");
__asm__(".symver sonde_closefrom, closefrom@GLIBC_2.34");

int sonde_close_range(unsigned first, unsigned last, int flags)
{
    __typeof__(sonde_close_range) *next = HIDDEN_BY(close_range);
    int result = next(first, last, flags);
    files_closed(first, last);
    return result;
}

void sonde_closefrom(int first)
{
    __typeof__(sonde_closefrom) *next = HIDDEN_BY(closefrom);
    next(first);
    files_closed((unsigned)MAX(first, 0), UINT32_MAX);
}
