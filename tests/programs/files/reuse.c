// build: gcc -O2 -g {src} -o {exe}
// Gives the number of a descriptor to something else, in ways that are easy to miss. Nothing is ever written
// to "stale", and one byte goes to "right" for each way.
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int right;

static int stale(void)
{
    return open("stale", O_RDWR | O_CREAT, 0600);
}

static void use(int fd, int expected)
{
    assert(fd == expected && write(fd, "x", 1) == 1 && close(fd) == 0);
}

// fcntl has no wrapper.
static void reuse(int fd)
{
    use(fcntl(right, F_DUPFD, fd), fd);
}

// The C library closes the descriptor itself when it cannot open the new file.
static int closed_unseen(void)
{
    FILE *stream = fopen("stale", "w");
    int fd = fileno(stream);
    assert(!freopen("no/such", "r", stream));
    return fd;
}

static void after_closes(void)
{
    int fd = stale();
    syscall(SYS_close, fd);
    reuse(fd);
    close_range((unsigned)stale(), (unsigned)fd, 0);
    reuse(fd);
    dup2(stale(), 700);
    closefrom(fd);
    reuse(fd);
    reuse(700);
    closedir(opendir("."));
    reuse(fd);
    FILE *child = popen("echo", "r"); // NOLINT(cert-env33-c)
    assert(fileno(child) == fd && read(fd, &(char){0}, 1) == 1 && pclose(child) == 0);
    reuse(fd);
}

static void by_makers(void)
{
    int fd = closed_unseen();
    use(mkstemp((char[]){"madeXXXXXX"}), fd);
    fd = closed_unseen();
    use(fileno(tmpfile()), fd);

    struct sockaddr address = {AF_UNIX, "socket"};
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    assert(bind(server, &address, sizeof address) == 0 && listen(server, 1) == 0);
    assert(connect(client, &address, sizeof address) == 0);
    fd = closed_unseen();
    use(accept(server, NULL, NULL), fd);
}

static void in_children(void)
{
    int fd = stale(), status;
    close(fd);
    // NOLINTBEGIN(clang-analyzer-*): shells and Python do as much after a vfork
    if (!vfork())
        _exit(stale() != fd);
    // NOLINTEND(clang-analyzer-*)
    assert(wait(&status) > 0 && status == 0);
    reuse(fd);

    dup2(stale(), STDOUT_FILENO);
    if (!forkpty(&fd, NULL, NULL, NULL))
        _exit(write(STDOUT_FILENO, "x", 1) != 1);
    assert(wait(&status) > 0 && status == 0);
}

int main(void)
{
    right = open("right", O_WRONLY | O_CREAT, 0600);
    after_closes();
    by_makers();
    in_children();
    return 0;
}
