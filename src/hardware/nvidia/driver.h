// The part of the CUDA driver's interface that sonde uses. None of it creates a context.
// tests/programs/gpu/layouts.c holds this, and the headers beside it, against NVIDIA's.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define DRIVER_LIBRARY "libcuda.so.1"

enum driver_attribute {
    ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
    ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
    ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
    ATTRIBUTE_MAX_GRID_DIM_X = 5,
    ATTRIBUTE_MAX_GRID_DIM_Y = 6,
    ATTRIBUTE_MAX_GRID_DIM_Z = 7,
    ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9,
    ATTRIBUTE_WARP_SIZE = 10,
    ATTRIBUTE_MAX_PITCH = 11,
    ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12,
    ATTRIBUTE_CLOCK_RATE = 13,
    ATTRIBUTE_TEXTURE_ALIGNMENT = 14,
    ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    ATTRIBUTE_KERNEL_EXEC_TIMEOUT = 17,
    ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
    ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    ATTRIBUTE_ASYNC_ENGINE_COUNT = 40,
    ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
    ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR = 82,
    ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR = 106,
    ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK = 111,
};

enum {
    DRIVER_OUT_OF_MEMORY = 2,
    DRIVER_NOT_READY = 600,
    DRIVER_UNTIMED_EVENT = 2,
    DRIVER_ON_DEVICE = 1,
    DRIVER_FIRST_UNKNOWN_VERSION = 14000
};

// How the first argument of cuLaunchKernelEx begins.
struct driver_launch {
    uint32_t grid[3];
};

// How the third argument of cuMemCreate begins.
struct driver_allocation {
    uint32_t type, handle_types;
    uint32_t place; // DRIVER_ON_DEVICE, or one of the host's
    int device;
};

// Each returns zero, or an error code.
struct driver {
    int (*init)(unsigned flags);
    int (*version)(int *version); // 1000 times the major, and 10 times the minor
    int (*describe_error)(int code, const char **text);
    int (*device_count)(int *count);
    int (*device)(int *device, int ordinal);
    int (*name)(char *name, int size, int device);
    int (*uuid)(uint8_t *uuid, int device); // 16 bytes; of the instance, under MIG
    int (*memory_bytes)(size_t *bytes, int device);
    int (*attribute)(int *value, enum driver_attribute attribute, int device);
    int (*current_device)(int *device); // of the calling thread's context

    // These may be null. A driver that has the last, which came with CUDA 12.5, has all.
    int (*current_context)(void **context);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*new_event)(void **event, unsigned flags);
    int (*ask_event)(void *event);
    int (*free_event)(void *event);
    int (*record_context)(void *context, void *event);
};

// Returns null, or what is missing.
const char *driver_load(struct driver *driver);
