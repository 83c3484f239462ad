#include "job/cuda/tell.h"

#include "channel/channel.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct probe_api *agent;

void tell_open(void)
{
    const struct probe_api *api = dlsym(RTLD_DEFAULT, PROBE_API_SYMBOL);
    agent = api && api->version == CHANNEL_VERSION && *api->image ? api : NULL;
}

bool tell(enum gpu_message message, uint32_t device, const void *body, size_t size)
{
    struct gpu_record *record = agent ? agent->reserve(RECORD_GPU, sizeof *record + size) : NULL;
    if (!record)
        return false;
    record->message = message;
    record->device = device;
    if (size)
        memcpy(record->body, body, size);
    agent->commit(&record->record);
    return true;
}

void tell_note(const char *what, const char *remedy, const char *why_format, ...)
{
    char why[512], texts[1024];
    va_list arguments;
    va_start(arguments, why_format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misreads the va_list of glibc 2.28
    (void)vsnprintf(why, sizeof why, why_format, arguments);
    va_end(arguments);
    int length = snprintf(texts, sizeof texts, "%s%c%s%c%s", what, 0, why, 0, remedy ? remedy : "");
    tell(GPU_MESSAGE_NOTE, 0, texts, MIN((size_t)length + 1, sizeof texts));
}
