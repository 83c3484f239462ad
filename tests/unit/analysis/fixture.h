// Profiles built in memory, a row at a time.
#pragma once

#include "analysis/query/query.h"
#include "cells.h"
#include "core/alloc.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

enum { SECOND_US = 1000000, MIB_KIB = 1024 };

#define DEFINE(profile, kind, type, ...) profile_define(profile, kind, &(struct type){__VA_ARGS__})
#define ADD(profile, kind, type, ...) profile_add(profile, kind, &(struct type){__VA_ARGS__})
#define ASSERT_NEAR(value, expected) assert_true(fabs((value) - (expected)) < 1e-3)
#define ANALYSE(name, profile, ...) \
    AUTO(analysis_free) struct analysis *name = analysis_new(profile, &(struct selection){__VA_ARGS__})

// Rank 1 and process 1, on four cores.
static inline struct profile *job_profile(void)
{
    struct profile *profile = profile_new();
    uint32_t command = profile_intern_bytes(profile, "./app\0two words", sizeof "./app\0two words");
    DEFINE(profile, ROW_RANK, rank, .command = command, .cpu_limit_percent = 400,
           .memory_limit_kib = 8000 * MIB_KIB, .machine_memory_kib = 16000 * MIB_KIB, .period_us = 4000);
    DEFINE(profile, ROW_PROCESS, process, .rank = 1, .pid = 100, .command = command);
    return profile;
}

// Of process 1. The one with tid 100 is its main thread.
static inline uint32_t add_thread(struct profile *profile, uint32_t tid, uint64_t running_us)
{
    uint32_t thread = DEFINE(profile, ROW_THREAD, thread, .process = 1, .tid = tid);
    ADD(profile, ROW_THREAD_USE, thread_use, .thread = thread, .running_us = running_us,
        .is_main = tid == 100);
    return thread;
}

// From "main:3 solve:9 memcpy". Those with a line are in /home/user/app.c, and the others in the C library.
static inline uint32_t add_stack(struct profile *profile, const char *path)
{
    AUTO(text_free) char *words = text_copy(path);
    uint32_t stack = 0;
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        uint32_t name = profile_intern(profile, strsep(&word, ":"));
        uint32_t line = word ? (uint32_t)strtoul(word, NULL, 10) : 0;
        uint32_t file =
            line ? DEFINE(profile, ROW_FILE, file, profile_intern(profile, "/home/user/app.c")) : 0;
        uint32_t module =
            DEFINE(profile, ROW_MODULE, module, profile_intern(profile, line ? "/app" : "/lib/libc.so.6"),
                   .flags = line ? MODULE_PROGRAM : MODULE_NO_LINES);
        uint32_t flags = *profile_string(profile, name) == '[' ? FUNCTION_MARKER | FUNCTION_BROKEN : 0;
        uint32_t function = DEFINE(profile, ROW_FUNCTION, function, name, module, file, .flags = flags);
        stack =
            DEFINE(profile, ROW_STACK, stack, stack, DEFINE(profile, ROW_FRAME, frame, function, file, line));
    }
    return stack;
}

static inline void add_time(struct profile *profile, uint32_t thread, enum thread_state state, double seconds,
                            const char *path)
{
    uint64_t weight = (uint64_t)llround(seconds * SECOND_US);
    ADD(profile, ROW_SAMPLE, sample, .thread = thread, .stack = add_stack(profile, path), .state = state,
        .count = state == STATE_RUNNING ? weight / 4000 : 0, .weight = weight);
}

// One reading for the whole run, and a clean exit.
static inline void add_end(struct profile *profile, double wall_s, double cpu_s)
{
    uint64_t wall_us = (uint64_t)(wall_s * SECOND_US), cpu_us = (uint64_t)(cpu_s * SECOND_US);
    ADD(profile, ROW_READING, reading, wall_us, wall_us, cpu_us, .memory_mean_kib = MIB_KIB, .rank = 1);
    ADD(profile, ROW_END, end, wall_us, cpu_us, .rank = 1);
}

// The number under `key` in the first row whose text under `name_key` is `name`; NaN if there is none.
static inline double look_up(const struct sheet *sheet, const char *name_key, const char *name,
                             const char *key)
{
    for (size_t row = 0; row < sheet->row_count; row++)
        if (sheet_text(sheet, row, name_key) && strcmp(sheet_text(sheet, row, name_key), name) == 0)
            return sheet_number(sheet, row, key);
    return NAN;
}
