// What the stand-ins for NVIDIA's libraries share. STAND_IN_GPUS says how many devices they play, and the
// words in STAND_IN_PLAYS what else. A context is a file "context.<device>.<pid>" in the folder
// STAND_IN_FOLDER.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline bool plays(const char *word)
{
    const char *words = getenv("STAND_IN_PLAYS");
    return words && strstr(words, word);
}

static inline int gpu_count(void)
{
    const char *count = getenv("STAND_IN_GPUS");
    return count ? (int)strtol(count, NULL, 10) : 1;
}

enum { LAUNCH = 307, COPY = 276, SYNCHRONIZE = 17, CURRENT_DEVICE = 16 };

// A call of the driver, and what it gave the device to do.
struct activity {
    uint32_t function, correlation;
    uint32_t device, stream;
    const char *kernel;
    uint32_t blocks;
    uint64_t bytes;
    bool is_pinned;
    uint64_t start_ns, end_ns; // on CLOCK_REALTIME
    uint64_t held_ns;          // for room in the queue, which has none to spare if it plays "full"
};

// Set by CUPTI's stand-in.
extern void (*on_call)(const struct activity *activity, bool is_leaving);
extern void (*on_context)(uint32_t device);
extern void (*on_migration)(uint64_t bytes);

// The driver, as the job uses it. Work takes as long as it is told to, and each stream does one thing at a
// time.
int cuInit(unsigned flags);
void use_device(uint32_t device);
void launch(const char *kernel, uint32_t blocks, uint32_t stream, uint64_t duration_ns);
void copy_to_device(uint64_t bytes, bool is_pinned, uint64_t duration_ns);
void synchronize(void);

// A device has 15 GiB. The first gives 0 if there is no room.
uint64_t allocate(uint64_t bytes);
void release(uint64_t address);

// Creates memory, on device 0 or the host, and returns its handle. Any handle can be mapped.
uint64_t create(uint64_t bytes, bool is_on_device);
void map(uint64_t address, uint64_t bytes, uint64_t handle);
void reset(void);

// Allocates managed memory, and uses it on the device.
void migrate(uint64_t bytes);

// While the job keeps it so, a kernel waits for the host.
extern bool is_gate_closed;
bool is_idle(void);
