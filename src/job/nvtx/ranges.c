// Each copy of NVTX in a process loads this library at its first call, when NVTX_INJECTION64_PATH names it.
// Ranges that are pushed and popped become regions, and those that are started and ended become spans.
#include "base/compiler.h"
#include "base/hash.h"
#include "channel/spans.h"
#include "hardware/nvidia/nvtx.h"
#include "job/nvtx/nccl.h"
#include "job/probe/link.h"

#include <sonde.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { MOST_WIDE_CHARACTERS = 256, TEXT_BYTES = 4 * MOST_WIDE_CHARACTERS + 1, MOST_PUSHES = 256 };

// Each domain has a stack of its own, while a thread's regions have one. The default domain is null.
static __thread struct pushes {
    struct push {
        const void *domain;
        size_t depth; // for sonde_leave; 0 once it was ended with a range of another domain
    } open[MOST_PUSHES];
    int count;
    int excess; // further pushes, which are taken to nest
} pushes;

static _Atomic uintptr_t nccl_domain;

// As UTF-8, which the job's locale need not be.
static char *narrow(const wchar_t *wide, char text[TEXT_BYTES])
{
    char *at = text;
    for (int i = 0; wide && wide[i] && i < MOST_WIDE_CHARACTERS; i++) {
        uint32_t character = (uint32_t)wide[i] & 0x1fffff;
        int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        *at++ = (char)((more ? 0xff80 >> more : 0) | character >> 6 * more);
        while (more--)
            *at++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    }
    *at = 0;
    return text;
}

static const char *message_of(const struct nvtx_event *event, char room[TEXT_BYTES])
{
    int type = event && event->size >= sizeof *event ? event->message_type : 0;
    if (type == NVTX_WIDE)
        return narrow(event->message, room);
    return type == NVTX_TEXT || type == NVTX_REGISTERED ? event->message : NULL;
}

static const char *name_for(const char *text)
{
    return text && *text ? text : "[unnamed range]";
}

static int level_in(const struct pushes *own, const void *domain)
{
    int level = own->excess;
    for (int i = 0; i < own->count; i++)
        level += own->open[i].domain == domain;
    return level;
}

static int push(const void *domain, const char *text)
{
    struct pushes *own = &pushes;
    int level = level_in(own, domain);
    size_t depth = sonde_enter(name_for(text), strlen(name_for(text)));
    if (own->count < MOST_PUSHES)
        own->open[own->count++] = (struct push){domain, depth};
    else
        own->excess++;
    return level;
}

static int pop_in_domain(const void *domain)
{
    struct pushes *own = &pushes;
    if (own->excess) {
        own->excess--;
        sonde_end_innermost();
        return level_in(own, domain);
    }
    int at = own->count - 1;
    while (at >= 0 && own->open[at].domain != domain)
        at--;
    if (at < 0)
        return -1;
    size_t depth = own->open[at].depth;
    sonde_leave(depth);
    for (own->count--; at < own->count; at++)
        own->open[at] = (struct push){own->open[at + 1].domain, depth ? 0 : own->open[at + 1].depth};
    return level_in(own, domain);
}

static int push_in_domain(const void *domain, const struct nvtx_event *event)
{
    char room[TEXT_BYTES];
    const char *text = message_of(event, room);
    if (domain && (uintptr_t)domain == nccl_domain && text)
        nccl_count(text, event);
    return push(domain, text);
}

static int push_event(const struct nvtx_event *event)
{
    return push_in_domain(NULL, event);
}

static int push_text(const char *text)
{
    return push(NULL, text);
}

static int push_wide(const wchar_t *wide)
{
    char room[TEXT_BYTES];
    return push(NULL, narrow(wide, room));
}

static int pop(void)
{
    return pop_in_domain(NULL);
}

static uint64_t start_text(const char *text)
{
    static atomic_bool has_told;
    if (!has_told && !atomic_exchange(&has_told, true)) {
        probe_connect(PROBE_API_WHOLE);
        probe_note("What ran inside NVTX ranges that are started and ended", "push and pop them instead",
                   "they need not nest, so they are only timed");
    }
    return sonde_span_start(name_for(text));
}

static uint64_t start_wide(const wchar_t *wide)
{
    char room[TEXT_BYTES];
    return start_text(narrow(wide, room));
}

static uint64_t start_event(const struct nvtx_event *event)
{
    char room[TEXT_BYTES];
    return start_text(message_of(event, room));
}

static uint64_t start_in_domain(const void *domain, const struct nvtx_event *event)
{
    (void)domain;
    return start_event(event);
}

static void end_in_domain(const void *domain, uint64_t id)
{
    (void)domain;
    sonde_span_end(id);
}

// A domain is known by its name alone, so its handle is a hash of that. XLA takes a handle for its domain as
// a sign to make a range for each operation, at a high price: see tsl/profiler/lib/scoped_annotation.h.
static uintptr_t create_domain(const char *name)
{
    uintptr_t handle = name && strcmp(name, "TSL") != 0 ? hash_bytes(name, strlen(name)) | 1 : 0;
    if (handle && strcmp(name, "NCCL") == 0)
        nccl_domain = handle;
    return handle;
}

static uintptr_t create_wide_domain(const wchar_t *wide)
{
    char room[TEXT_BYTES];
    return create_domain(narrow(wide, room));
}

// A string's handle is a copy of it.
static const char *register_text(const void *domain, const char *text)
{
    (void)domain;
    return text ? strdup(text) : NULL;
}

static const char *register_wide(const void *domain, const wchar_t *wide)
{
    char room[TEXT_BYTES];
    return register_text(domain, narrow(wide, room));
}

static const struct handler {
    int module;
    unsigned number;
    nvtx_function *function;
} handlers[] = {
    {NVTX_CORE, NVTX_START_EVENT, (nvtx_function *)start_event},
    {NVTX_CORE, NVTX_START_TEXT, (nvtx_function *)start_text},
    {NVTX_CORE, NVTX_START_WIDE, (nvtx_function *)start_wide},
    {NVTX_CORE, NVTX_END, (nvtx_function *)sonde_span_end},
    {NVTX_CORE, NVTX_PUSH_EVENT, (nvtx_function *)push_event},
    {NVTX_CORE, NVTX_PUSH_TEXT, (nvtx_function *)push_text},
    {NVTX_CORE, NVTX_PUSH_WIDE, (nvtx_function *)push_wide},
    {NVTX_CORE, NVTX_POP, (nvtx_function *)pop},
    {NVTX_DOMAINS, NVTX_DOMAIN_PUSH_EVENT, (nvtx_function *)push_in_domain},
    {NVTX_DOMAINS, NVTX_DOMAIN_POP, (nvtx_function *)pop_in_domain},
    {NVTX_DOMAINS, NVTX_DOMAIN_START_EVENT, (nvtx_function *)start_in_domain},
    {NVTX_DOMAINS, NVTX_DOMAIN_END, (nvtx_function *)end_in_domain},
    {NVTX_DOMAINS, NVTX_DOMAIN_CREATE_TEXT, (nvtx_function *)create_domain},
    {NVTX_DOMAINS, NVTX_DOMAIN_CREATE_WIDE, (nvtx_function *)create_wide_domain},
    {NVTX_DOMAINS, NVTX_REGISTER_TEXT, (nvtx_function *)register_text},
    {NVTX_DOMAINS, NVTX_REGISTER_WIDE, (nvtx_function *)register_wide},
};

EXPORT int InitializeInjectionNvtx2(const void *(*table_of)(uint32_t id));
EXPORT int InitializeInjectionNvtx2(const void *(*table_of)(uint32_t id))
{
    const struct nvtx_callbacks *callbacks = table_of(NVTX_CALLBACKS_TABLE);
    for (const struct handler *handler = handlers; callbacks && handler < handlers + COUNT_OF(handlers);
         handler++) {
        nvtx_function ***slots = NULL;
        unsigned last = 0;
        if (callbacks->functions_of(handler->module, &slots, &last) && handler->number <= last &&
            slots[handler->number])
            *slots[handler->number] = handler->function;
    }
    return callbacks != NULL;
}

static uint64_t register_schema(const void *domain, const struct nvtx_schema *schema)
{
    if (domain && (uintptr_t)domain == nccl_domain)
        nccl_learn_schema(schema);
    return schema ? schema->id : 0;
}

static int push_payload(const void *domain)
{
    return push(domain, NULL);
}

// A range that is pushed in the usual way may be popped with a payload, as NCCL's ncclCommInitRank is.
EXPORT int InitializeInjectionNvtxExtension(const struct nvtx_extension *extension);
EXPORT int InitializeInjectionNvtxExtension(const struct nvtx_extension *extension)
{
    if (extension->module != NVTX_PAYLOADS)
        return 1;
    if (extension->version < NVTX_FIRST_PAYLOAD_VERSION || extension->version > NVTX_LAST_PAYLOAD_VERSION) {
        probe_connect(PROBE_API_WHOLE);
        probe_note("NVTX ranges with payloads", "update sonde", "their version, %#x, is unknown",
                   extension->version);
    } else if (extension->segment_count && extension->segments->slot_count > NVTX_POP_PAYLOAD) {
        nvtx_function **slots = extension->segments->slots;
        slots[NVTX_REGISTER_SCHEMA] = (nvtx_function *)register_schema;
        slots[NVTX_PUSH_PAYLOAD] = (nvtx_function *)push_payload;
        slots[NVTX_POP_PAYLOAD] = (nvtx_function *)pop_in_domain;
    }
    return 1;
}
