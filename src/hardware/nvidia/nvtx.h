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
    uint32_t category_and_colour[3];
    uint32_t payload_type, payload_count;
    const void *payload;
    int32_t message_type;
    const void *message;
};

typedef void nvtx_function(void);

struct nvtx_callbacks {
    size_t size;
    int (*functions_of)(int module, nvtx_function ****slots, unsigned *last); // zero on failure
};

// The extension for payloads, whose versions with these numbers agree in all that follows.
enum { NVTX_PAYLOADS = 2, NVTX_FIRST_PAYLOAD_VERSION = 0x103, NVTX_LAST_PAYLOAD_VERSION = 0x104 };
enum { NVTX_REGISTER_SCHEMA = 0, NVTX_PUSH_PAYLOAD = 3, NVTX_POP_PAYLOAD = 4 };
#define NVTX_HAS_SCHEMA 0xdfbd0009U // as an event's type of payload

struct nvtx_extension {
    uint16_t nvtx_version, size, module, version;
    size_t segment_count;
    struct nvtx_segment {
        size_t id, slot_count;
        nvtx_function **slots;
    } * segments;
};

struct nvtx_schema {
    uint64_t fields_name_type_and_flags[4];
    const struct nvtx_schema_entry {
        uint64_t flags, type;
        const char *name;
        uint64_t rest[5];
    } * entries;
    size_t entry_count, payload_size, alignment;
    uint64_t id;
};

struct nvtx_payload {
    uint64_t schema;
    size_t size;
    const void *data;
};
