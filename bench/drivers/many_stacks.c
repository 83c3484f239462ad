// Usage: many_stacks PROFILE STACKS SEED   Writes a profile in which so many different stacks have a sample.
//
// The program has 5,000 functions of 10 lines, with their source. Each stack is 20 frames deep, and parts
// from an earlier one in its last few. The seed changes only the times, so two profiles are of one program.
#include "base/hash.h"
#include "core/alloc.h"
#include "record/collect/recording.h"

#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS = 5000, FUNCTIONS_IN_A_FILE = 50, LINES = 10, DEPTH = 20, THREADS = 8 };
enum { PERIOD_US = 4000, SLICES = 100 };

static uint64_t draw(uint64_t *seed)
{
    return hash_mix(1, hash_mix(0, ++*seed));
}

static uint32_t intern_numbered(struct profile *profile, const char *format, int number)
{
    AUTO(text_free) char *text = text_format(format, number);
    return profile_intern(profile, text);
}

// The frames get the ids from 1 to FUNCTIONS * LINES.
static void define_code(struct recording *recording)
{
    struct profile *profile = recording->profile;
    uint32_t module = profile_define(
        profile, ROW_MODULE, &(struct module){profile_intern(profile, "/project/app"), 0, MODULE_PROGRAM});
    for (int i = 0; i < FUNCTIONS; i++) {
        struct file file = {intern_numbered(profile, "/project/unit_%d.cpp", i / FUNCTIONS_IN_A_FILE)};
        struct function function = {intern_numbered(profile, "model::step_%d", i), module,
                                    profile_define(profile, ROW_FILE, &file),
                                    1 + i % FUNCTIONS_IN_A_FILE * LINES, LANGUAGE_CXX};
        uint32_t id = profile_define(profile, ROW_FUNCTION, &function);
        AUTO(buffer_free) struct buffer text = {0};
        for (uint32_t line = function.line; line < function.line + LINES; line++) {
            profile_define(profile, ROW_FRAME, &(struct frame){id, function.file, line});
            buffer_format(&text, "    state[%u] += advance(state, %d);\n", line, i);
        }
        recording_write(recording, ROW_SOURCE,
                        &(struct source){function.file, function.line, profile_intern(profile, text.bytes)});
    }
}

// `earlier` is 0 for the first.
static uint32_t branch_off(struct profile *profile, uint32_t earlier, uint64_t *seed)
{
    uint64_t own = earlier ? 1 + draw(seed) % 3 + (draw(seed) % 100 ? 0 : draw(seed) % (DEPTH - 3)) : DEPTH;
    for (uint64_t i = 0; i < own; i++)
        earlier = profile_stack(profile, earlier)->parent;
    for (uint64_t i = 0; i < own; i++)
        earlier = profile_define(profile, ROW_STACK,
                                 &(struct stack){earlier, 1 + draw(seed) % (FUNCTIONS * LINES)});
    return earlier;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        (void)fputs("usage: many_stacks PROFILE STACKS SEED\n", stderr);
        return 2;
    }
    uint64_t count = strtoull(argv[2], NULL, 10), time_seed = strtoull(argv[3], NULL, 10) << 32,
             shape_seed = 0;
    AUTO(profile_free) struct profile *profile = profile_new();
    struct rank rank = {.command = profile_intern_bytes(profile, "./app", sizeof "./app"),
                        .period_us = PERIOD_US};
    struct recording recording;
    struct store store;
    store_open(&store, argv[1], "app", 0, 0, NULL);
    recording_open(&recording, profile, NULL, &rank, &(struct saver_workers){0}, &store);
    define_code(&recording);
    uint32_t process =
        profile_define(profile, ROW_PROCESS, &(struct process){0, recording.rank, 1, 0, rank.command});

    AUTO(vec_free) VEC(uint32_t) stacks = {0};
    uint64_t cpu_us = 0, slice_us = 2 * count * PERIOD_US / THREADS / SLICES;
    while (stacks.count < count) {
        uint32_t known = profile_count(profile, ROW_STACK);
        uint32_t stack = branch_off(
            profile, stacks.count ? stacks.items[draw(&shape_seed) % stacks.count] : 0, &shape_seed);
        if (stack < known)
            continue;
        struct thread thread = {0, process, 1 + stacks.count % THREADS};
        struct sample sample = {(1 + stacks.count * SLICES / count) * slice_us,
                                profile_define(profile, ROW_THREAD, &thread), stack,
                                .count = 1 + draw(&time_seed) % 2};
        cpu_us += sample.weight = sample.count * PERIOD_US;
        recording_write(&recording, ROW_SAMPLE, &sample);
        if (VEC_PUSH(&stacks, stack) % (count / SLICES + 1) == 0)
            recording_save(&recording, sample.time_us);
    }
    for (uint64_t slice = 1; slice <= SLICES; slice++)
        recording_write(
            &recording, ROW_READING,
            &(struct reading){slice * slice_us, slice_us, cpu_us / SLICES, .rank = recording.rank});
    recording_end(&recording, &(struct end){SLICES * slice_us, cpu_us, .rank = recording.rank});
    recording_advance(&recording, false);
    recording_close(&recording);
}
