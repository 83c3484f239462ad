// build: gcc -O2 -g -pthread -Wno-nonnull -Wl,-z,now {src} -o {exe} -ldl
// Uses files in the ways that a careless wrapper would break. It prints "ok" if all went as without sonde.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int create(const char *name)
{
    return open(name, O_RDWR | O_CREAT, 0640);
}

// A name with no digits, so that each needs a new row.
static void touch(const char *start, unsigned number)
{
    char name[32], *end = stpcpy(name, start);
    for (int i = 0; i < 3; i++, number /= 26)
        *end++ = (char)('a' + number % 26);
    *end = 0;
    int fd = create(name);
    assert(write(fd, "x", 1) == 1 && close(fd) == 0);
}

static void keep_errno(void)
{
    struct stat status;
    errno = EDOM;
    int fd = create("file");
    assert(write(fd, "x", 1) == 1 && fstat(fd, &status) == 0 && close(fd) == 0 && errno == EDOM);
    assert((status.st_mode & 0700) == 0600 && create("file") == fd);
    assert(read(999, &status, 1) < 0 && errno == EBADF && read(-1, &status, 1) < 0 && close(-1) < 0);
    assert(open("missing/file", O_RDONLY) < 0 && errno == ENOENT);

    char *nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[5000] = "";
    assert(open(nowhere, O_RDONLY) < 0 && errno == EFAULT && stat(NULL, &status) < 0 && errno == EFAULT);
    assert(fstatat(AT_FDCWD, nowhere, &status, -1) < 0 && access(nowhere, -1) < 0 && errno == EINVAL);
    assert(readlink(nowhere, path, 0) < 0 && errno == EINVAL && !fopen(nowhere, "?"));
    memset(path, 'x', sizeof path - 1);
    assert(open(path, O_RDONLY) < 0 && errno == ENAMETOOLONG);
    memcpy(path, "no/", 3);
    path[4000] = 0;
    assert(open(path, O_RDONLY) < 0 && errno == ENOENT);
    FILE *full = fopen("/dev/full", "w");
    assert(fputs("x", full) >= 0 && fclose(full) == EOF && errno == ENOSPC);
}

// As a program does that was built before glibc 2.33.
static void use_old_names(void)
{
    int (*old_stat)(int, const char *, struct stat *) = dlsym(RTLD_DEFAULT, "__xstat");
    struct stat status;
    close(create("file"));
    assert(old_stat(0, "file", &status) == 0 && S_ISREG(status.st_mode));
}

static int ends[2];

static void count_cleanup(void *count)
{
    ++*(int *)count;
}

static void *read_for_ever(void *count)
{
    pthread_cleanup_push(count_cleanup, count);
    char byte;
    assert((*(int *)count % 2 ? fgetc(fdopen(ends[0], "r")) : read(ends[0], &byte, 1)) == -2);
    pthread_cleanup_pop(0);
    return NULL;
}

static sigjmp_buf escape;

static void jump_out(int signo)
{
    siglongjmp(escape, signo);
}

static void cancel(void)
{
    int count = 0;
    assert(pipe(ends) == 0);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, read_for_ever, &count);
        usleep(i % 4 * 500);
        void *result;
        assert(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
               result == PTHREAD_CANCELED);
    }
    assert(count == 20);
    signal(SIGALRM, jump_out);
    if (!sigsetjmp(escape, 1)) {
        ualarm(1000, 0);
        assert(read(ends[0], &count, 1) == -2);
    }
    touch("after", 0);
}

static volatile unsigned handled;

static void touch_in_handler(int signo)
{
    touch("handler", (unsigned)signo + handled++);
}

// On a stack with a guard below it, and while the main line is adding rows itself.
static void use_in_handlers(void)
{
    size_t room = (size_t)sysconf(_SC_MINSIGSTKSZ) + 2048;
    char *stack = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, 1 << 16, PROT_NONE);
    assert(sigaltstack(&(stack_t){.ss_sp = stack + (1 << 16), .ss_size = room}, NULL) == 0);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = touch_in_handler, .sa_flags = SA_ONSTACK | SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    unsigned count = 0;
    while (handled < 300)
        touch("main", count++);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    fprintf(stderr, "touched %u\n", count + handled);
}

static void *touch_many(void *start)
{
    for (unsigned i = 0; i < 500; i++)
        touch(start, i);
    return NULL;
}

static int kept, other;

static int redirect(__attribute__((unused)) void *unused)
{
    dup2(other, kept);
    close(STDOUT_FILENO);
    create("other.txt");
    close(other);
    _exit(create("child.txt") < 0);
}

// What a child of a vfork does to its descriptors is not its parent's.
static void start_children(void)
{
    static _Alignas(16) char stack[1 << 16];
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, touch_many, "one");
    pthread_create(&threads[1], NULL, touch_many, "two");
    kept = create("kept.txt");
    other = create("other.txt");
    for (int i = 0, status; i < 60; i++) {
        // NOLINTBEGIN(clang-analyzer-*): shells and Python do as much after a vfork
        pid_t child = i >= 55 ? clone(redirect, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL)
                      : i % 3 == 0 ? vfork()
                      : i % 3 == 1 ? fork()
                                   : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (!child)
            redirect(NULL);
        // NOLINTEND(clang-analyzer-*)
        assert(waitpid(child, &status, 0) == child && status == 0 && write(kept, "x", 1) == 1);
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void forbid_clock(void)
{
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    touch("file", 0);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"errno", keep_errno},         {"old", use_old_names},       {"cancel", cancel},
                 {"handlers", use_in_handlers}, {"children", start_children}, {"clock", forbid_clock}};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            puts("ok");
        }
    }
    return 0;
}
