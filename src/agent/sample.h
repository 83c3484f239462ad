// Takes a sample. All of this runs in a signal handler, with every signal blocked.
#pragma once

#include <signal.h>
#include <ucontext.h>

void sample_take(const siginfo_t *info, ucontext_t *context);
