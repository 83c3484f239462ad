#include "job/probe/link.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct probe_api *probe_agent;

// The agent is preloaded, so every library's look-up sees it.
extern const struct probe_api sonde_probe_api __attribute__((weak, visibility("default")));

bool probe_connect(size_t api_bytes)
{
    const struct probe_api *api = &sonde_probe_api;
    if (api && api->version == PROBE_API_VERSION && api->size_bytes >= api_bytes && *api->image)
        probe_agent = api;
    return probe_agent != NULL;
}

void probe_note(const char *what, const char *remedy, const char *why_format, ...)
{
    char why[512], texts[1024];
    va_list arguments;
    va_start(arguments, why_format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misreads the va_list of glibc 2.28
    (void)vsnprintf(why, sizeof why, why_format, arguments);
    va_end(arguments);
    int length = snprintf(texts, sizeof texts, "%s%c%s%c%s", what, 0, why, 0, remedy ? remedy : "");
    size_t size = MIN((size_t)length + 1, sizeof texts);
    struct note_record *record =
        probe_agent ? probe_agent->reserve(RECORD_NOTE, sizeof *record + size) : NULL;
    if (record) {
        memcpy(record->texts, texts, size);
        probe_agent->commit(&record->record);
    }
}
