// Follows a process's tallies of files, and adds what they gain to its rank's.
#pragma once

#include "base/cursor.h"
#include "channel/records.h"

struct live_process;

// A TALLY_FILE, with its name, or a TALLY_FILE_SITE, with its stack.
void files_on_tally(struct live_process *process, const struct tally_record *record,
                    const volatile uint64_t *counters, struct cursor name, uint32_t stack);

void files_on_record(struct live_process *process, const struct record *record);

// At the end of each slice, and for the last time as the image ends.
void files_gather(struct live_process *process, bool is_last);
