// What the kernel puts on a stack to deliver a signal. Each architecture moves it in its own way.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

struct signal_frame {
    siginfo_t *info;
    ucontext_t *context;
    void *return_address; // of the handler
};

// The largest alignment that any part of a frame needs.
enum { SIGNAL_FRAME_ALIGNMENT = 64 };

// Null if the handler was not entered by the kernel, but called by another.
char *signal_frame_start(const struct signal_frame *frame);

typedef void moved_handler(const void *argument, siginfo_t *info, ucontext_t *context);

// The frame, which ends at `end`, has been copied `shift` bytes away. Enters `handler` on the copy, as if the
// kernel had.
__attribute__((noreturn)) void signal_frame_enter(const struct signal_frame *frame, const char *end,
                                                  ptrdiff_t shift, moved_handler *handler,
                                                  const void *argument);
