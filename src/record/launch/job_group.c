#include "record/launch/job_group.h"

#include "core/file.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

struct job_group job_group_open(pid_t job, pid_t started_as)
{
    bool would_lead = getpgrp() == started_as;
    int terminal = would_lead ? open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    return (struct job_group){job, would_lead, terminal};
}

static bool has_left(const struct job_group *group)
{
    return group->would_lead && getpgid(group->job) == group->job && getsid(group->job) == getsid(0);
}

// With SIGTTOU blocked, this is allowed from the background too: see tcsetpgrp(3).
static bool move_terminal(const struct job_group *group, pid_t from, pid_t to)
{
    return group->terminal >= 0 && tcgetpgrp(group->terminal) == from && tcsetpgrp(group->terminal, to) == 0;
}

// Any of the new owners that has tried the terminal too early was stopped for it.
static bool hand_over(const struct job_group *group, pid_t from, pid_t to)
{
    return move_terminal(group, from, to) && killpg(to, SIGCONT) == 0;
}

static bool wants_terminal(int signo)
{
    return signo == SIGTTIN || signo == SIGTTOU;
}

void job_group_close(struct job_group *group)
{
    move_terminal(group, group->job, getpgrp());
    fd_close(&group->terminal);
}

void job_group_follow(struct job_group *group)
{
    if (group->terminal >= 0 && !group->is_shared && has_left(group))
        hand_over(group, getpgrp(), group->job);
}

bool job_group_pass_on(struct job_group *group, int signo, bool is_from_terminal)
{
    if (!has_left(group))
        return false;
    if (is_from_terminal && wants_terminal(signo) && hand_over(group, group->job, getpgrp())) {
        group->is_shared = true;
        return true;
    }
    if (signo == SIGCONT && !group->is_shared)
        move_terminal(group, getpgrp(), group->job);
    killpg(group->job, signo);
    return true;
}

bool job_group_stop(struct job_group *group, int signo)
{
    if (!has_left(group))
        return true;
    if (wants_terminal(signo) && hand_over(group, getpgrp(), group->job))
        return false;
    // Ctrl-Z has reached only the job's group, and a shell waits for the whole pipeline to stop.
    if (signo == SIGTSTP && move_terminal(group, group->job, getpgrp()))
        killpg(getpgrp(), SIGTSTP);
    return true;
}
