// `sonde ./script`, where the script calls a launcher. Each launch gets a profile beside the script's, much
// as if sonde had been put on its line.
//
// The agent sees a launcher start, and has sonde run in its place for a moment. That claims a folder, notes
// it in the first sonde's ledger, sets up the relay and becomes the launcher again. So the launcher keeps its
// pid, its parent, its arguments and its output, and whatever goes wrong on the way, it runs.
#pragma once

#include "record/launch/environment.h"
#include "record/launch/launch.h"

// Makes a ledger, which holds the options, and tells the job of it. Returns its descriptor, or -1.
int script_offer(const struct launch_options *options, const char *directory,
                 struct environment *environment);

// Becomes the launcher at `path`. Returns only if that can no longer be run.
struct error *script_launch(const char *path, char **command);

// Once the job has ended: counts the launches that had ranks, and finds the one that took longest.
void script_find_launches(int ledger, struct script_launches *launches);

// Once the script's profile is whole: makes that launch's the one that commands open by default.
void script_make_newest(const struct script_launches *launches, const char *script_folder);
