#include "record/launch/witness.h"

#include "base/clock.h"
#include "core/file.h"
#include "record/launch/spawn.h"
#include "record/system/procfs.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCH_STOP = 0,    // in place of a signal's number
    STRAGGLER_MS = 10, // a batch system signals a job's processes one by one
    WATCH_INTERVAL_MS = 50,
    ANSWER_TIMEOUT_MS = 1000,
};

static bool is_stopped(pid_t pid)
{
    struct proc_stat stat;
    return proc_read_stat(NULL, (uint32_t)pid, 0, &stat) && (stat.state == 'T' || stat.state == 't');
}

static bool is_readable(int socket, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, timeout_ms) > 0;
}

static void watch_stop(int socket, pid_t job)
{
    while (!is_readable(socket, WATCH_INTERVAL_MS))
        if (!is_stopped(job) && is_stopped(getppid()))
            kill(getppid(), SIGCONT);
}

static void serve(int socket, pid_t job)
{
    for (unsigned char signo; recv(socket, &signo, 1, 0) == 1;) {
        if (signo == WATCH_STOP) {
            watch_stop(socket, job);
            continue;
        }
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, signo);
        struct timespec patience = ns_timespec(STRAGGLER_MS * NS_PER_MS);
        bool got = sigtimedwait(&asked, NULL, &patience) == signo;
        send(socket, &got, 1, MSG_NOSIGNAL);
    }
    // Sonde was killed. The kernel forgets spawn_die_with once a job changes its user or group: see prctl(2).
    kill(job, SIGKILL);
}

void witness_start(struct witness *witness, pid_t job)
{
    witness->pid = spawn_aside("witness", &witness->socket);
    if (witness->pid == 0) {
        serve(witness->socket, job);
        _exit(0);
    }
}

void witness_stop(struct witness *witness)
{
    if (witness->pid <= 0)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    fd_close(&witness->socket);
    witness->pid = -1;
}

static bool tell(struct witness *witness, unsigned char word)
{
    return witness->pid > 0 && send(witness->socket, &word, 1, MSG_NOSIGNAL) == 1;
}

bool witness_also_got(struct witness *witness, int signo)
{
    bool got = false;
    if (!tell(witness, (unsigned char)signo) || !is_readable(witness->socket, ANSWER_TIMEOUT_MS) ||
        recv(witness->socket, &got, 1, 0) != 1)
        witness_stop(witness);
    return got;
}

void witness_watch_stop(struct witness *witness)
{
    tell(witness, WATCH_STOP);
}
