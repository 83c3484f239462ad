// Runs sonde once on each node of a running Slurm job, as a step that shares the job's resources.
#pragma once

#include "record/attach/session.h"

#include <jansson.h>

struct slurm_job {
    uint32_t id, nodes;
};

// `name` is as for squeue, such as "123" or "120_3". It is an error unless that is one running job of ours.
struct error *slurm_find_job(const char *name, struct slurm_job *job);

// Runs `sonde WORDS...`, where each word is followed by a NUL. The answers are an array, by node. Ctrl-C
// closes the nodes' input. `progress` may be null.
struct error *step_run(struct slurm_job job, const struct buffer *words, const struct attach_options *options,
                       progress_function *progress, json_t **answers);

// On a node: its place in those answers, and the sending of its own.
uint32_t step_node(void);
void step_answer(const json_t *answer);
