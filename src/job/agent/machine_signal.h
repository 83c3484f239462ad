// The parts of signal handling that each architecture does in its own way.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

typedef void signal_handler(int signo, siginfo_t *info, void *context);

// What rt_sigaction takes.
struct kernel_action {
    signal_handler *handler;
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

// Installs a handler with the kernel itself: on the alternate stack, with every signal blocked.
int machine_install_handler(int signo, signal_handler *handler);

// The register that thread-local variables are found by. No memory that it points at is read.
uint64_t machine_thread_pointer(void);

// Calls `function(argument)` on the stack that ends at `top`.
void machine_call_on_stack(void *argument, void (*function)(void *), void *top);

// Whether the signal came as a system call returned EINTR.
bool machine_call_was_interrupted(const ucontext_t *context);

// Makes that call start again when the handler returns, if it can tell which call it was.
void machine_restart_call(ucontext_t *context, long tid);
