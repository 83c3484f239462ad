// Attaches to a running Slurm job from the login node. A first step finds the ranks on each node, and a
// second does to them what is done to one process.
#pragma once

#include "record/attach/session.h"

#include <jansson.h>

// The hidden option with which sonde is run on the nodes. Its value is the action.
#define ON_NODE_OPTION "on-node"

// `spelled` are the user's options that the nodes need too, each followed by a NUL.
struct error *cluster_snapshot(const char *job, const struct buffer *spelled, json_t **snapshot);
struct error *cluster_record(const char *job, const struct buffer *spelled,
                             const struct attach_options *options, progress_function *progress,
                             struct launch_result *result);

// Carries out an action on a node, and prints the answer.
struct error *cluster_serve(const char *action, char **operands, struct attach_options *options);
