#include "record/doctor/check_runner.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define BRANCH_MARGIN_NS (250 * NS_PER_MS)

struct runner {
    pid_t pid;        // also of its process group; negative if it could not be started
    int error_number; // why not
    struct buffer bytes;
};

static void end_group(int signo)
{
    (void)signo;
    kill(0, SIGKILL);
}

// One that is stuck in a driver cannot even be killed, so it must not hold the pipe that our reader waits on.
static void set_apart(int *pipe_end)
{
    if (setpgid(0, 0) == 0) {
        (void)signal(SIGTERM, end_group);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    *pipe_end = fcntl(*pipe_end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    fd_close_all_but(pipe_end, 1);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        fcntl(fd, F_SETFD, 0); // a trial needs them too
}

static __attribute__((noreturn)) void serve(struct check check, int pipe_end)
{
    set_apart(&pipe_end);
    struct answer answer = {0};
    struct buffer bytes = {0};
    check.run(&check, &answer);
    answer_pack(&answer, &bytes);
    _exit(file_write_all(pipe_end, bytes.bytes, bytes.size) < 0);
}

// Returns the end of a pipe that brings its verdicts, or -1.
static int start(struct check check, struct runner *runner)
{
    int ends[2] = {-1, -1};
    runner->pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    runner->error_number = errno;
    if (runner->pid == 0)
        serve(check, ends[1]);
    fd_close(&ends[1]);
    if (runner->pid < 0)
        fd_close(&ends[0]);
    else
        setpgid(runner->pid, runner->pid);
    return ends[0];
}

// A pipe is closed once it has brought all.
static void gather(struct pollfd *pipes, struct runner *runners, size_t count, uint64_t deadline_ns)
{
    for (;;) {
        bool is_any_open = false;
        for (size_t i = 0; i < count; i++)
            is_any_open |= pipes[i].fd >= 0;
        struct timespec left = ns_timespec(since(clock_ns(CLOCK_MONOTONIC), deadline_ns));
        if (!is_any_open || ppoll(pipes, count, &left, NULL) <= 0)
            return;
        for (size_t i = 0; i < count; i++) {
            char bytes[4096];
            ssize_t size = pipes[i].revents ? read(pipes[i].fd, bytes, sizeof bytes) : -1;
            if (size > 0)
                buffer_append(&runners[i].bytes, bytes, (size_t)size);
            else if (pipes[i].revents)
                fd_close(&pipes[i].fd);
        }
    }
}

static void conclude(const struct check *check, const struct runner *runner, bool is_late,
                     struct answer *answer)
{
    struct verdict failure = {check->subject, .extra = check->operand};
    int status = 0;
    if (runner->pid < 0) {
        failure.detail = answer_text(answer, "could not be tried: %s", strerror(runner->error_number));
        failure.remedy = "raise ulimit -u and ulimit -n";
    } else if (is_late) {
        kill(-runner->pid, SIGKILL);
        failure.detail = "gave no answer in time";
        failure.remedy = "allow longer with --timeout; if it still hangs, tell your administrator";
    } else if (waitpid(runner->pid, &status, 0) > 0 && WIFSIGNALED(status)) {
        failure.detail = WTERMSIG(status) == SIGSYS ? "a seccomp filter kills the process that tries it"
                                                    : answer_text(answer, "crashed when it was tried: %s",
                                                                  strsignal(WTERMSIG(status)));
        failure.remedy = "tell your administrator";
    } else if (status) {
        failure.detail = "ended the process that tried it";
        failure.remedy = "tell your administrator";
    }
    if (failure.detail)
        answer_add(answer, failure);
    else
        answer_unpack(answer, &runner->bytes);
}

void checks_run(const struct check *checks, size_t count, uint64_t deadline_ns, struct answer *answer)
{
    (void)signal(SIGCHLD, SIG_DFL);
    AUTO(alloc_free) struct runner *runners = alloc_zeroed(count, sizeof *runners);
    AUTO(alloc_free) struct pollfd *pipes = alloc_zeroed(count, sizeof *pipes);
    for (size_t i = 0; i < count; i++) {
        struct check check = checks[i];
        check.deadline_ns = deadline_ns;
        pipes[i] = (struct pollfd){start(check, &runners[i]), POLLIN};
    }
    gather(pipes, runners, count, deadline_ns);
    for (size_t i = 0; i < count; i++) {
        conclude(&checks[i], &runners[i], pipes[i].fd >= 0, answer);
        fd_close(&pipes[i].fd);
        buffer_free(&runners[i].bytes);
    }
}

void checks_branch(const struct check *check, void (*run)(const struct check *, struct answer *),
                   const path_list *operands, struct answer *answer)
{
    AUTO(vec_free) VEC(struct check) branches = {0};
    VEC_EACH (operand, operands)
        VEC_PUSH(&branches, (struct check){check->subject, run, *operand});
    checks_run(branches.items, branches.count, check->deadline_ns - BRANCH_MARGIN_NS, answer);
}
