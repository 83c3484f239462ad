#include "record/launch/spawn.h"

#include "base/program.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/system/host.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void spawn_take_signals(struct inherited_signals *inherited)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited->mask);
    // With SIGCHLD ignored, there would be no exit status to wait for.
    inherited->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

static struct error *explain_failure(const char *name, int error_number, int *status)
{
    *status = error_number == ENOENT || error_number == ENOTDIR ? 127 : 126;
    bool is_path = strchr(name, '/');
    if (error_number == ENOENT && is_path && access(name, F_OK) == 0)
        return error_new("cannot run %s: the interpreter on its first line, or its loader, is missing "
                         "(a script with CRLF line ends gives this too)",
                         name);
    if (!*name)
        return error_new("the command is empty; is a variable not set?");
    if (error_number == ENOENT && !is_path)
        return error_new("%s: command not found", name);
    return error_new("cannot run %s: %s", name, strerror(error_number));
}

char *spawn_find(const char *name)
{
    const char *folders = getenv("PATH");
    char *path = alloc_zeroed(program_path_bytes(name, folders), 1);
    program_find(name, folders, path);
    return path;
}

void spawn_die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        kill(getpid(), SIGKILL);
}

// Not posix_spawn: it leaves the C library's own signals ignored, and does not run a script that has no #!
// line.
struct error *spawn_job(const char *found, char **command, char **environment,
                        const struct inherited_signals *inherited, pid_t *pid, int *status)
{
    volatile int error_number = 0;
    pid_t parent = getpid(), child = vfork();
    if (child == 0) {
        spawn_die_with(parent);
        if (inherited->ignores_children)
            signal(SIGCHLD, SIG_IGN);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        if (found)
            execve(found, command, environment);
        execvpe(command[0], command, environment);
        error_number = errno;
        _exit(127);
    }
    *pid = child;
    if (child < 0)
        return explain_failure(command[0], errno, status);
    if (!error_number)
        return NULL;
    waitpid(child, NULL, 0);
    return explain_failure(command[0], error_number, status);
}

struct error *spawn_in_place(char **command, int *status)
{
    execvp(command[0], command);
    return explain_failure(command[0], errno, status);
}

// `ps` and `pkill -f` read the memory where the arguments were.
static void rename_process(const char *name)
{
    prctl(PR_SET_NAME, name);
    char text[1 << 16];
    size_t size = proc_read(NULL, (uint32_t)getpid(), 0, "cmdline", text, sizeof text);
    if (size)
        strncpy(program_invocation_name, name, size - 1);
}

pid_t spawn_aside(const char *name, int *socket)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    pid_t pid = fork();
    *socket = ends[pid == 0];
    close(ends[pid != 0]);
    if (pid < 0) {
        close(*socket);
        *socket = -1;
    } else if (pid == 0) {
        fd_close_all_but(socket, 1);
        rename_process(name);
    }
    return pid;
}

bool spawn_detached(const char *name, const int *kept, size_t count)
{
    pid_t middle = fork();
    if (middle > 0)
        waitpid(middle, NULL, 0);
    if (middle != 0)
        return false;
    setsid();
    if (fork() != 0)
        _exit(0);
    // On one rank's core, its work would all be taken from that rank, and the others would wait for it.
    cpu_set_t anywhere[MOST_CORES / CPU_SETSIZE];
    memset(anywhere, 0xff, sizeof anywhere);
    sched_setaffinity(0, sizeof anywhere, anywhere);
    fd_close_all_but(kept, count);
    rename_process(name);
    return true;
}
