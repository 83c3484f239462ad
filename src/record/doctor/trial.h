// A short job under the real agent, prepared by the code that prepares every run. What the agent sends is
// counted here, in place of a collector, so no file is written. A trial may hang: it belongs in a check.
#pragma once

#include "channel/reader.h"
#include "record/doctor/answer.h"
#include "record/launch/environment.h"

struct trial {
    struct channel_reader channel;
    struct environment environment;
    struct error *unsampled; // why the job has no agent; or null
    struct error *unstarted; // why there is no job; or null
    pid_t pid;
    struct buffer output;
    const char *lines[3]; // the first of the output; empty where there are fewer

    // From trial_finish.
    int wait_status;
    bool has_agent;
    uint64_t samples;
    uint32_t mpi_ranks; // as the probe found after MPI_Init; or 0
    struct {
        bool is_loaded, is_known, was_walked;
    } interpreters[INTERPRETER_KINDS];
    char *probe_note; // why and remedy, each followed by a NUL; or null
};

// Returns once the job has closed its standard output.
void trial_start(struct trial *trial, char **command);

// The same, for one of the jobs in trial_jobs.c. `operand` may be null.
void trial_start_own_job(struct trial *trial, const char *job, const char *operand);

// Waits for the job to end.
void trial_finish(struct trial *trial);
void trial_free(struct trial *trial);

// Whether the agent left this note.
bool trial_noted(const struct trial *trial, enum channel_note note);

// False if the job did not exit with 0 under the agent; the verdict then says why, and what to do.
bool trial_went_well(const struct trial *trial, struct verdict *verdict, struct answer *answer);
