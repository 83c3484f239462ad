// Each copy of NVTX in a process loads this library at its first call, when NVTX_INJECTION64_PATH names it.
// Ranges that are pushed and popped become regions. Those that are started and ended need not nest, nor stay
// on one thread, and so cannot.
#include "base/compiler.h"
#include "cuda/tell.h"
#include "nvidia/nvtx.h"

#include <sonde.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { MOST_WIDE_CHARACTERS = 256 };

static __thread int depth;

// As UTF-8, which the job's locale need not be.
static char *narrow(const wchar_t *wide, char text[4 * MOST_WIDE_CHARACTERS + 1])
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

static int push_text(const char *text)
{
    sonde_begin(text && *text ? text : "[unnamed range]");
    return depth++;
}

static int push_wide(const wchar_t *wide)
{
    char text[4 * MOST_WIDE_CHARACTERS + 1];
    return push_text(narrow(wide, text));
}

static int push_event(const struct nvtx_event *event)
{
    int type = event && event->size >= sizeof *event ? event->message_type : 0;
    if (type == NVTX_WIDE)
        return push_wide(event->message);
    return push_text(type == NVTX_TEXT || type == NVTX_REGISTERED ? event->message : NULL);
}

static int pop(void)
{
    if (!depth)
        return -1;
    sonde_end_innermost();
    return --depth;
}

static int push_in_domain(const void *domain, const struct nvtx_event *event)
{
    (void)domain;
    return push_event(event);
}

static uint64_t start_range(void)
{
    static _Atomic uint64_t last_id;
    uint64_t id = ++last_id;
    if (id == 1) {
        tell_open();
        tell_note("NVTX ranges that are started and ended", "push and pop them instead",
                  "regions must nest, on one thread");
    }
    return id;
}

// A string's handle is a copy of it.
static const char *register_text(const void *domain, const char *text)
{
    (void)domain;
    return text ? strdup(text) : NULL;
}

static const char *register_wide(const void *domain, const wchar_t *wide)
{
    char text[4 * MOST_WIDE_CHARACTERS + 1];
    return register_text(domain, narrow(wide, text));
}

static const struct handler {
    int module;
    unsigned number;
    nvtx_function *function;
} handlers[] = {
    {NVTX_CORE, NVTX_START_EVENT, (nvtx_function *)start_range},
    {NVTX_CORE, NVTX_START_TEXT, (nvtx_function *)start_range},
    {NVTX_CORE, NVTX_START_WIDE, (nvtx_function *)start_range},
    {NVTX_DOMAINS, NVTX_DOMAIN_START_EVENT, (nvtx_function *)start_range},
    {NVTX_CORE, NVTX_PUSH_EVENT, (nvtx_function *)push_event},
    {NVTX_CORE, NVTX_PUSH_TEXT, (nvtx_function *)push_text},
    {NVTX_CORE, NVTX_PUSH_WIDE, (nvtx_function *)push_wide},
    {NVTX_CORE, NVTX_POP, (nvtx_function *)pop},
    {NVTX_DOMAINS, NVTX_DOMAIN_PUSH_EVENT, (nvtx_function *)push_in_domain},
    {NVTX_DOMAINS, NVTX_DOMAIN_POP, (nvtx_function *)pop},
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
