// The part of CUPTI, NVIDIA's tracing library, that sonde uses. Records have no version, and grow at their
// ends: these are the beginnings that all releases for CUDA 12 and 13 share.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CUPTI_IS_TAKEN = 39, // by another subscriber, or by a tool such as Nsight
    CUPTI_FLUSH_FORCED = 1,
    CUPTI_DOMAIN_DRIVER = 1,
    CUPTI_DOMAIN_RESOURCE = 3,
    CUPTI_CONTEXT_CREATED = 1,
    CUPTI_ENTERING = 0,
    CUPTI_COPY_IS_ASYNC = 1,
    CUPTI_QUEUE_WAS_FULL = 6 << 16,
    CUPTI_FIRST_KNOWN_VERSION = 18, // that of CUDA 11.8, which the first releases of 12 kept
    CUPTI_FIRST_DETACHING_VERSION =
        26,                         // of CUDA 12.8. Before 12.6 graphs crashed: see PyTorch's profiler.py.
    CUPTI_CURRENT_DEVICE_CALL = 16, // cuCtxGetDevice
    CUPTI_FIRST_PAUSING_VERSION = 130000, // 12.8 can hang if it is switched while a kernel waits for the host
    CUPTI_FIRST_UNKNOWN_VERSION = 140000,
};

enum cupti_kind {
    CUPTI_COPY = 1,
    CUPTI_MEMSET = 2,
    CUPTI_KERNEL = 10, // the kind that lets kernels run at the same time
    CUPTI_OVERHEAD = 17,
    CUPTI_PEER_COPY = 22,
    CUPTI_MIGRATION = 25,
};

enum cupti_direction {
    CUPTI_HOST_TO_DEVICE = 1,
    CUPTI_DEVICE_TO_HOST,
    CUPTI_HOST_TO_ARRAY,
    CUPTI_ARRAY_TO_HOST,
    CUPTI_ARRAY_TO_ARRAY,
    CUPTI_ARRAY_TO_DEVICE,
    CUPTI_DEVICE_TO_ARRAY,
    CUPTI_DEVICE_TO_DEVICE,
    CUPTI_HOST_TO_HOST,
    CUPTI_PEER_TO_PEER,
    CUPTI_DIRECTIONS
};

enum cupti_memory { CUPTI_PAGEABLE = 1, CUPTI_PINNED = 2, CUPTI_MANAGED = 5, CUPTI_MANAGED_STATIC = 7 };

struct cupti_kernel {
    uint32_t kind;
    uint8_t cache_configuration; // as asked for in the low four bits, and as used in the high
    uint8_t bank_configuration;
    uint16_t registers;
    uint32_t global_cache[2];
    uint64_t start_ns, end_ns, completed_ns;
    uint32_t device, context, stream;
    uint32_t grid[3], block[3];
    uint32_t static_shared_bytes, dynamic_shared_bytes;
    uint32_t local_bytes[2];
    uint32_t correlation;
    uint64_t grid_id;
    const char *name;
};

// Also a memset, but for the four bytes after `kind`.
struct cupti_copy {
    uint32_t kind;
    uint8_t direction, source_memory, target_memory, flags;
    uint64_t bytes;
    uint64_t start_ns, end_ns;
    uint32_t device, context, stream;
    uint32_t correlation;
};

struct cupti_peer_copy {
    struct cupti_copy copy; // whose `correlation` is something else
    uint32_t ends[3];
    uint32_t correlation;
};

// As it is for CUPTI_QUEUE_WAS_FULL, which came with CUDA 12.4. Before that it was shorter.
struct cupti_overhead {
    uint32_t kind, cause;
    uint32_t object[4];
    uint64_t start_ns, end_ns;
    uint32_t correlation;
    void *details; // for us to free
};

enum { CUPTI_MIGRATED_TO_DEVICE = 1, CUPTI_MIGRATED_TO_HOST = 2, CUPTI_ON_ALL_DEVICES = 2 };

struct cupti_migration_choice {
    uint32_t scope, direction, device, is_on;
};

// Pages of managed memory.
struct cupti_migration {
    uint32_t kind, direction;
    uint64_t bytes;
    uint64_t start_ns, end_ns;
    uint64_t address;
    uint32_t source, target; // the one that is not the host is a device
};

struct cupti_call {
    uint32_t phase;
    const char *function;
    const void *parameters;
    void *result;
    const char *symbol;
    void *context;
    uint32_t context_id;
    uint64_t *kept; // from entering to leaving
    uint32_t correlation;
};

struct cupti_resource {
    void *context;
};

typedef void cupti_callback(void *unused, uint32_t domain, uint32_t id, const void *data);
typedef void cupti_buffer_wanted(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void cupti_buffer_filled(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled);

// Each returns zero, or an error code.
struct cupti {
    int (*version)(uint32_t *version);
    int (*describe_error)(int code, const char **text);
    int (*subscribe)(void **subscriber, cupti_callback *callback, void *unused);
    int (*unsubscribe)(void *subscriber);
    int (*enable_callback)(uint32_t is_on, void *subscriber, uint32_t domain, uint32_t id);
    int (*callback_name)(uint32_t domain, uint32_t id, const char **name);
    int (*offer_buffers)(cupti_buffer_wanted *wanted, cupti_buffer_filled *filled);
    int (*enable)(enum cupti_kind kind);
    int (*disable)(enum cupti_kind kind);
    int (*flush)(uint32_t flags);
    int (*next_record)(uint8_t *buffer, size_t filled, const uint32_t **record);
    int (*take_dropped)(void *context, uint32_t stream, size_t *count);
    int (*now_ns)(uint64_t *time);
    int (*device_of)(void *context, uint32_t *device);

    // These may be null.
    int (*detach)(void);
    int (*choose_migrations)(const struct cupti_migration_choice *choices, uint32_t count);
};

// Returns null, or what is missing.
const char *cupti_bind(void *handle, struct cupti *cupti);
