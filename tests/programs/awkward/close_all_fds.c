// build: gcc -O2 -g {src} -o {exe}
// A job that closes every inherited descriptor, then opens output files that reuse the numbers.
// It runs as a child, whose files are checked after it has exited, and then in the parent.
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(int condition, const char *complaint)
{
    if (!condition) {
        puts(complaint);
        exit(1);
    }
}

__attribute__((noipa)) static void hot_spot(long steps)
{
    unsigned long x = 1;
    while (steps-- > 0) {
        x ^= x << 13;
        x ^= x >> 7;
        x ^= x << 17;
    }
    __asm__ volatile("" : : "r"(x));
}

enum { FILES = 32 };
static const char marker[] = "result\n";

static const char *file_name(const char *directory, int index)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d", directory, index);
    return path;
}

static void run_job(const char *directory)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t fd = 3; fd < limit.rlim_cur && fd < 65536; fd++)
        close(fd);
    for (int i = 0; i < FILES; i++)
        require(open(file_name(directory, i), O_WRONLY | O_CREAT, 0600) == 3 + i,
                "a descriptor number was taken");
    hot_spot(200000000);
    for (int i = 0; i < FILES; i++)
        require(write(3 + i, marker, strlen(marker)) > 0, "a descriptor was closed under the job");
}

static int remove_files_counting_damage(const char *directory)
{
    int damaged = 0;
    for (int i = 0; i < FILES; i++) {
        char text[64];
        int fd = open(file_name(directory, i), O_RDONLY);
        ssize_t size = read(fd, text, sizeof text);
        damaged += size != (ssize_t)strlen(marker) || memcmp(text, marker, size) != 0;
        close(fd);
        unlink(file_name(directory, i));
    }
    return damaged;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        run_job(argv[1]);
        return 0;
    }
    char directory[] = "job-XXXXXX", self[PATH_MAX] = "";
    require(readlink("/proc/self/exe", self, sizeof self - 1) > 0, "cannot find own path");
    require(mkdtemp(directory) != NULL, "cannot make a directory");
    pid_t child = fork();
    if (child == 0) {
        execl(self, self, directory, (char *)NULL);
        _exit(127);
    }
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "the child job failed");
    int damaged = remove_files_counting_damage(directory);

    run_job(directory);
    damaged += remove_files_counting_damage(directory);
    rmdir(directory);
    require(damaged == 0, "foreign bytes were written to an output file");
    puts("ok");
}
