// When a rank fails, launchers kill the rest, and each one's sonde with it. So rank 0 leaves a process
// outside its group, which holds its stderr and prints the summary if nobody else has. It lasts at most a few
// seconds longer than rank 0.
#pragma once

#include "record/launch/launch.h"

// In the caller, it returns false and a socket to the summary printer, or -1. In the summary printer it
// returns only if there is a summary to print: true, with `result` filled in. `collector` is the rank's
// socket to that.
bool summary_printer_start(int collector, uint32_t size, int *printer, struct launch_result *result);

// The supervisor has taken this from the collector's socket, where the summary printer would have found it.
void summary_printer_tell_folder(int printer, const char *folder);

// The rank has ended, and its sonde is about to print the summary or has left that to a later rank. After a
// failure, the summary printer stays to see whether there is one.
void summary_printer_dismiss(int printer, const struct launch_result *result);

// True for only one of those who ask about a profile.
bool summary_printer_take_turn(const char *folder);
