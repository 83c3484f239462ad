// The calls that open and close files, look them up, and change their names.
#include "base/syscall.h"
#include "job/files/files.h"
#include "job/files/wrap.h"

#include <dirent.h>
#include <fcntl.h>

static void count_open(int folder, const char *path, int flags, int fd, uint64_t ticks)
{
    count_path_call((struct path_call){folder, path, FILE_OPENS, (flags & O_ACCMODE) != O_RDONLY}, fd, fd < 0,
                    ticks);
}

static void count_stream_open(const char *path, const char *mode, FILE *stream, uint64_t ticks)
{
    int fd = stream ? stream->_fileno : -1;
    if (stream && fd < 0) // another preloaded library has made it
        return;
    count_open(AT_FDCWD, path, stream && *mode != 'r' ? O_WRONLY : O_RDONLY, fd, ticks);
}

// Asking about a descriptor that has not been used otherwise is not worth a row.
static void count_on_descriptor(int fd, enum file_counter counter, bool has_failed, uint64_t ticks)
{
    count_call(descriptor_known(fd), -1, counter, has_failed, ticks);
}

static void count_lookup(int folder, const char *path, bool has_failed, uint64_t ticks)
{
    if (!has_failed && (!path || !*path))
        count_on_descriptor(folder, FILE_LOOKUPS, false, ticks);
    else
        count_path_call((struct path_call){folder, path, FILE_LOOKUPS}, -1, has_failed, ticks);
}

// EINVAL says that the file is there and is no link, unless the size was at fault (readlink(2)).
static void count_link(int folder, const char *path, const char *text, size_t size, long result,
                       uint64_t ticks)
{
    bool is_overwritten = result > 0 && (uint64_t)path - (uint64_t)text < (uint64_t)result;
    if (!is_overwritten)
        count_lookup(folder, path, result < 0 && (errno != EINVAL || (int)size <= 0), ticks);
}

static int descriptor_of(DIR *folder)
{
    return folder ? NEXT(dirfd)(folder) : -1;
}

// The C library has these from glibc 2.33. With an older one, a program that looks for them with dlsym finds
// ours, so they must work.
static int own_fstatat(int folder, const char *path, void *status, int flags)
{
    long rc = SYSCALL(newfstatat, folder, path, status, flags);
    if (rc < 0)
        errno = (int)-rc;
    return rc < 0 ? -1 : 0;
}

static int own_stat(const char *path, void *status)
{
    return own_fstatat(AT_FDCWD, path, status, 0);
}

static int own_lstat(const char *path, void *status)
{
    return own_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

static int own_fstat(int fd, void *status)
{
    return own_fstatat(MAX(fd, -1), "", status, AT_EMPTY_PATH);
}

// clang-format off
#define WRAP_NEWER(name, own, ...) WRAP_CALLING(HIDDEN_OR(name, (void *)own), int, name, __VA_ARGS__)
#define LOOKUP(folder) count_lookup(folder, path, result < 0, ticks)
#define TEMPORARY count_open(AT_FDCWD, path, O_RDWR, result, ticks)
#define ASK count_on_descriptor(fd, FILE_LOOKUPS, result < 0, ticks)
#define CHANGE(folder) count_path_call((struct path_call){folder, path, FILE_CHANGES}, -1, result < 0, ticks)

// The mode of `open` is variadic, and lies where a named argument would on both of our architectures.
// A listing is one look-up, however many entries it has.
#define WRAP_BOTH_WIDTHS(wide) \
    WRAP(int, open##wide, (const char *path, int flags, unsigned mode), (path, flags, mode), \
         count_open(AT_FDCWD, path, flags, result, ticks)) \
    WRAP(int, openat##wide, (int folder, const char *path, int flags, unsigned mode), (folder, path, flags, mode), \
         count_open(folder, path, flags, result, ticks)) \
    WRAP(int, __open##wide##_2, (const char *path, int flags), (path, flags), \
         count_open(AT_FDCWD, path, flags, result, ticks)) \
    WRAP(int, __openat##wide##_2, (int folder, const char *path, int flags), (folder, path, flags), \
         count_open(folder, path, flags, result, ticks)) \
    WRAP(int, creat##wide, (const char *path, unsigned mode), (path, mode), \
         count_open(AT_FDCWD, path, O_WRONLY, result, ticks)) \
    WRAP(int, mkstemp##wide, (char *path), (path), TEMPORARY) \
    WRAP(int, mkostemp##wide, (char *path, int flags), (path, flags), TEMPORARY) \
    WRAP(int, mkstemps##wide, (char *path, int kept), (path, kept), TEMPORARY) \
    WRAP(int, mkostemps##wide, (char *path, int kept, int flags), (path, kept, flags), TEMPORARY) \
    WRAP(FILE *, freopen##wide, (const char *path, const char *mode, FILE *stream), (path, mode, stream), \
         count_stream_open(path, mode, result, ticks)) \
    WRAP_NEWER(stat##wide, own_stat, (const char *path, void *status), (path, status), LOOKUP(AT_FDCWD)) \
    WRAP_NEWER(lstat##wide, own_lstat, (const char *path, void *status), (path, status), LOOKUP(AT_FDCWD)) \
    WRAP_NEWER(fstat##wide, own_fstat, (int fd, void *status), (fd, status), ASK) \
    WRAP_NEWER(fstatat##wide, own_fstatat, (int folder, const char *path, void *status, int flags), \
               (folder, path, status, flags), LOOKUP(folder)) \
    WRAP(int, __xstat##wide, (int version, const char *path, void *status), (version, path, status), LOOKUP(AT_FDCWD)) \
    WRAP(int, __lxstat##wide, (int version, const char *path, void *status), (version, path, status), LOOKUP(AT_FDCWD)) \
    WRAP(int, __fxstat##wide, (int version, int fd, void *status), (version, fd, status), ASK) \
    WRAP(int, __fxstatat##wide, (int version, int folder, const char *path, void *status, int flags), \
         (version, folder, path, status, flags), LOOKUP(folder)) \
    WRAP(void *, readdir##wide, (DIR *folder), (folder), \
         count_on_descriptor(descriptor_of(folder), result ? FILE_METADATA_TIME : FILE_LOOKUPS, false, ticks)) \
    WRAP(int, ftruncate##wide, (int fd, long size), (fd, size), count_on_descriptor(fd, FILE_CHANGES, result < 0, ticks))
WRAP_BOTH_WIDTHS()
WRAP_BOTH_WIDTHS(64)

WRAP(DIR *, opendir, (const char *path), (path), count_open(AT_FDCWD, path, O_RDONLY, descriptor_of(result), ticks))

WRAP(int, statx, (int folder, const char *path, int flags, unsigned wanted, void *status),
     (folder, path, flags, wanted, status), LOOKUP(folder))
WRAP(int, access, (const char *path, int mode), (path, mode), LOOKUP(AT_FDCWD))
WRAP(int, faccessat, (int folder, const char *path, int mode, int flags), (folder, path, mode, flags), LOOKUP(folder))
#define READ_LINK(folder) count_link(folder, path, text, size, result, ticks)
WRAP(long, readlink, (const char *path, char *text, size_t size), (path, text, size), READ_LINK(AT_FDCWD))
WRAP(long, readlinkat, (int folder, const char *path, char *text, size_t size), (folder, path, text, size),
     READ_LINK(folder))

WRAP(int, unlink, (const char *path), (path), CHANGE(AT_FDCWD))
WRAP(int, remove, (const char *path), (path), CHANGE(AT_FDCWD))
WRAP(int, rmdir, (const char *path), (path), CHANGE(AT_FDCWD))
WRAP(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags), CHANGE(folder))
WRAP(int, mkdir, (const char *path, unsigned mode), (path, mode), CHANGE(AT_FDCWD))
WRAP(int, mkdirat, (int folder, const char *path, unsigned mode), (folder, path, mode), CHANGE(folder))
WRAP(int, rename, (const char *path, const char *to), (path, to), CHANGE(AT_FDCWD))
WRAP(int, renameat, (int folder, const char *path, int to_folder, const char *to), (folder, path, to_folder, to),
     CHANGE(folder))
// clang-format on

// Another library's wrapper, as of a sanitizer or a tracer, goes by its caller's address. So it gets a tail
// call, and that opening is not counted. The stream's reads and writes still are.
static FILE *open_stream(const char *path, const char *mode, __typeof__(fopen) *next, const char *name)
{
    if (!files.image || (files.libc && (void *)next != lookup_in(files.libc, name)))
        return next(path, mode);
    uint64_t start = ticks_now();
    FILE *stream = next(path, mode);
    count_stream_open(path, mode, stream, ticks_since(start));
    return stream;
}

FILE *files_fopen(const char *path, const char *mode)
{
    return open_stream(path, mode, NEXT(fopen), "fopen");
}

EXPORT FILE *wrapped_fopen64(const char *path, const char *mode) __asm__("fopen64");
FILE *wrapped_fopen64(const char *path, const char *mode)
{
    return open_stream(path, mode, HIDDEN_BY(fopen64), "fopen64");
}
