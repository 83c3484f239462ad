// The part of NVTX's interface for tools that sonde uses.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NVTX_CALLBACKS_TABLE = 1 };

// Functions are numbered within a module.
enum {
    NVTX_CORE = 1,
    NVTX_START_EVENT = 4,
    NVTX_START_TEXT = 5,
    NVTX_START_WIDE = 6,
    NVTX_END = 7,
    NVTX_PUSH_EVENT = 8,
    NVTX_PUSH_TEXT = 9,
    NVTX_PUSH_WIDE = 10,
    NVTX_POP = 11,
};
enum {
    NVTX_DOMAINS = 5,
    NVTX_DOMAIN_START_EVENT = 2,
    NVTX_DOMAIN_END = 3,
    NVTX_DOMAIN_PUSH_EVENT = 4,
    NVTX_DOMAIN_POP = 5,
    NVTX_REGISTER_TEXT = 10,
    NVTX_REGISTER_WIDE = 11,
    NVTX_DOMAIN_CREATE_TEXT = 12,
    NVTX_DOMAIN_CREATE_WIDE = 13,
};

enum nvtx_message_type { NVTX_TEXT = 1, NVTX_WIDE, NVTX_REGISTERED };

struct nvtx_event {
    uint16_t version, size;
    uint32_t category_colour_and_payload[7];
    int32_t message_type;
    const void *message;
};

typedef void nvtx_function(void);

struct nvtx_callbacks {
    size_t size;
    int (*functions_of)(int module, nvtx_function ****slots, unsigned *last); // zero on failure
};
