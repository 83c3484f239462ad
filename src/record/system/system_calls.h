// Sorts the system calls that block into kinds of waiting.
#pragma once

#include "profile/rows.h"

// What a thread of process `pid` waits for, if it is blocked in this system call, with these six arguments.
enum thread_state system_call_state(uint32_t pid, uint64_t number, const uint64_t *arguments);

// Which of a system call's arguments say what it waits for.
enum call_subject {
    SUBJECT_NONE,
    SUBJECT_DESCRIPTOR, // the first
    SUBJECT_PATH,       // the first
    SUBJECT_PATH_AT,    // the second, from the folder that the first is
    SUBJECT_POLLED,     // the first is an array of struct pollfd, and the second its length
};

enum call_subject system_call_subject(uint64_t number);
