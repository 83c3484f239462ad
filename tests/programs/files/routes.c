// build: gcc -O2 -g -D_FORTIFY_SOURCE=2 {src} -o {exe}
// Writes 100 blocks of 1,000 bytes to a file for each route, and reads most of them back the same way.
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

enum { BLOCKS = 100 };
static char block[1000];
static volatile size_t size = sizeof block; // so that the fortified forms are called

#define REPEAT(call)                  \
    for (long i = 0; i < BLOCKS; i++) \
    assert((size_t)(call) == size)

static int create(const char *name)
{
    return open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
}

static void by_descriptors(void)
{
    int fd = create("plain");
    REPEAT(write(fd, block, size)); // plain
    assert(fsync(fd) == 0 && lseek(fd, 0, SEEK_SET) == 0);
    REPEAT(read(fd, block, size));

    int to = create("sent");
    REPEAT(sendfile(to, fd, &(off_t){0}, size));
    to = create("copied");
    REPEAT(copy_file_range(fd, &(off_t){0}, to, NULL, size, 0));

    fd = create("positioned");
    REPEAT(pwrite64(fd, block, size, i * 1000));
    REPEAT(pread64(fd, block, size, i * 1000));

    struct iovec halves[] = {{block, 500}, {block + 500, 500}};
    fd = create("vector");
    REPEAT(writev(fd, halves, 2));
    REPEAT(preadv2(fd, halves, 2, i * 1000, 0));

    fd = create("duplicated");
    int copies[] = {dup(fd), dup2(fd, 700), fcntl(fd, F_DUPFD, 50), dup3(fd, 60, O_CLOEXEC)};
    close(fd);
    REPEAT(write(copies[i % 4], block, size));

    assert(mkdir("folder", 0700) == 0);
    fd = openat(open("folder", O_RDONLY), "../folder/./below", O_WRONLY | O_CREAT, 0600);
    REPEAT(write(fd, block, size));
    assert(chdir("folder") == 0);
    fd = create("moved");
    REPEAT(write(fd, block, size));
    assert(chdir("..") == 0);

    fd = create("unseen");
    REPEAT(syscall(SYS_write, fd, block, size));
}

static void by_streams(void)
{
    FILE *stream = fopen("stream", "w+");
    REPEAT(fprintf(stream, "%999ld\n", i)); // stream
    rewind(stream);
    REPEAT(fread(block, 1, size, stream));
    fclose(stream);

    // It gets the number that the stream had.
    int ends[2];
    assert(syscall(SYS_pipe2, ends, 0) == 0);
    REPEAT(write(ends[1], block, size) + read(ends[0], block, size) - 1000);
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REPEAT(send(ends[1], block, size, 0) + recv(ends[0], block, size, MSG_PEEK) -
           recv(ends[0], block, size, 0));

    stream = fopen("wide", "w");
    REPEAT(fwprintf(stream, L"%999ld\n", i));
    fclose(stream);
    stream = fopen("unclosed", "w");
    REPEAT(fwrite(block, 1, size, stream));
    REPEAT(printf("%999ld\n", i));
}

static void by_children(void)
{
    int fd = create("inherited");
    if (!fork()) {
        REPEAT(write(fd, block, size));
        _exit(0);
    }
    if (!fork()) {
        FILE *stream = fopen("killed", "w");
        REPEAT(fwrite(block, 1, size, stream));
        fflush(stream);
        raise(SIGKILL);
    }
    while (wait(NULL) > 0)
        continue;
}

static void by_names(void)
{
    struct stat status;
    for (int i = 0; i < BLOCKS; i++) {
        assert(stat("plain", &status) == 0 && access("plain", R_OK) == 0);
        assert(open("missing", O_RDONLY) < 0 && lstat("missing", &status) < 0);
    }
    DIR *folder = opendir("folder");
    while (readdir(folder))
        continue;
    closedir(folder);
}

int main(void)
{
    by_children();
    by_descriptors();
    by_streams();
    by_names();
    return 0;
}
