#include "hardware/counters/devices.h"

#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "/sys/bus/event_source/devices/"

enum { TEXT_BYTES = 256 };

bool kernel_text(char *text, size_t capacity, const char *path_format, ...)
{
    char path[4 * TEXT_BYTES];
    va_list arguments;
    va_start(arguments, path_format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the checker loses va_start after its first file
    (void)vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, capacity - 1);
    close(fd);
    if (size > 0)
        text[size - (text[size - 1] == '\n')] = 0;
    return size > 0;
}

static bool read_type(const char *device, uint32_t *type)
{
    char text[TEXT_BYTES];
    if (!kernel_text(text, sizeof text, DEVICES "%s/type", device))
        return false;
    *type = (uint32_t)strtoul(text, NULL, 10);
    return true;
}

// A format is such as "config:0-7,32-35": the bits that take the value's, from its lowest up.
static bool set_field(const char *format, uint64_t value, struct event *event)
{
    static const char *const words[] = {"config:", "config1:", "config2:"};
    for (size_t word = 0; word < COUNT_OF(words); word++) {
        if (strncmp(format, words[word], strlen(words[word])) != 0)
            continue;
        char *at = strchr(format, ':');
        do {
            unsigned long bit = strtoul(at + 1, &at, 10), last = *at == '-' ? strtoul(at + 1, &at, 10) : bit;
            for (; bit <= MIN(last, 63); bit++, value >>= 1)
                event->config[word] |= (value & 1) << bit;
        } while (*at == ',');
        return value == 0;
    }
    return false;
}

static bool apply_field(const char *device, char *term, struct event *event)
{
    char format[TEXT_BYTES], *end = NULL;
    const char *field = strsep(&term, "=");
    uint64_t value = term ? strtoull(term, &end, 0) : 1;
    if (!kernel_text(format, sizeof format, DEVICES "%s/format/%s", device, field))
        (void)snprintf(format, sizeof format, "%s:0-63", field);
    return (!end || (end != term && !*end)) && set_field(format, value, event);
}

static bool apply_terms(const char *device, char *terms, struct event *event)
{
    for (char *term; (term = strsep(&terms, ","));) {
        char fields[TEXT_BYTES];
        char *rest = kernel_text(fields, sizeof fields, DEVICES "%s/events/%s", device, term) ? fields : term;
        for (char *field; (field = strsep(&rest, ","));)
            if (!apply_field(device, field, event))
                return false;
    }
    return true;
}

bool device_encode(const char *name, struct event *event)
{
    char text[2 * TEXT_BYTES], *rest = text;
    (void)snprintf(text, sizeof text, strchr(name, '/') ? "%s" : "cpu/%s/", name);
    const char *device = strsep(&rest, "/");
    char *terms = strsep(&rest, "/");
    *event = (struct event){.counts_kernel = strcmp(device, "msr") == 0};
    return rest && !*rest && read_type(device, &event->type) && apply_terms(device, terms, event);
}

bool device_hybrid_types(uint32_t types[MOST_CORE_KINDS])
{
    return read_type("cpu_core", &types[0]) && read_type("cpu_atom", &types[1]);
}

// One that is not called "cpu" lists its cores in a file "cpus".
bool device_has_cpu(void)
{
    uint32_t types[MOST_CORE_KINDS];
    if (read_type("cpu", types) || device_hybrid_types(types))
        return true;
    glob_t found;
    bool any = glob(DEVICES "*/cpus", GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}
