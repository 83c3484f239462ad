// A shell makes the command the leader of a process group, and gives that group the terminal and its signals.
// So a command that asks for a group of its own, as `timeout` does, stays where it is. Under sonde, which is
// the leader, it does leave. These make its group and ours act as the one that they would have been.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct job_group {
    pid_t job;
    bool would_lead; // had it been started in our place
    int terminal;    // or -1
    bool is_shared;  // another command of our pipeline uses the terminal
};

// `started_as` is the process that was started in the job's place. The caller blocks all signals.
struct job_group job_group_open(pid_t job, pid_t started_as);

// Takes the terminal back.
void job_group_close(struct job_group *group);

// Gives the job's group the terminal if ours has it. Nothing tells when the job leaves, so while there is a
// terminal this is to be called now and then.
void job_group_follow(struct job_group *group);

// Deals with a signal that our whole group got. False if the job has not left.
bool job_group_pass_on(struct job_group *group, int signo, bool is_from_terminal);

// The job has been stopped by this signal. False if that was for want of the terminal, and it now goes on.
bool job_group_stop(struct job_group *group, int signo);
