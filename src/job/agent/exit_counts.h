// What the kernel has counted for this process. No other count has it if nobody waits for the process.
#pragma once

#include "channel/records.h"

void exit_counts_fill(struct exit_record *record);
