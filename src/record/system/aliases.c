#include "record/system/aliases.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "base/hash.h"
#include "core/match.h"
#include "core/vec.h"

#include <stdlib.h>

// A mapping of a file or of shared memory.
struct window {
    uint64_t file;       // a hash of its device, inode and path
    uint64_t start, end; // in the file
    uint64_t resident_kib, share_kib;
};

static int by_file_and_start(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->start, b->start);
}

// "START-END PERMISSIONS OFFSET DEVICE INODE PATH", as in proc_pid_maps(5). The file is 0 if there is none.
static struct window parse_mapping(const char *line, const char *line_end)
{
    char *at;
    uint64_t start = strtoull(line, &at, 16), size = strtoull(at + 1, &at, 16) - start;
    if (!memchr(line, '/', (size_t)(line_end - line)) || line_end - at < 6 || starts_with(at, " ---"))
        return (struct window){0};
    struct window window = {.start = strtoull(at + 6, &at, 16)};
    window.end = window.start + size;
    for (; at < line_end; at++)
        window.file = *at == ' ' ? window.file : hash_mix(window.file, (uint8_t)*at);
    return window;
}

static void parse_figure(const char *line, struct window *window)
{
    const char *value = strchrnul(line, ' ');
    if (starts_with(line, "Rss:")) {
        window->resident_kib = strtoull(value, NULL, 10);
    } else if (starts_with(line, "Pss:")) {
        window->share_kib = strtoull(value, NULL, 10);
    } else if (starts_with(line, "Anonymous:")) { // private copies, which are no longer the file's pages
        window->resident_kib = since(strtoull(value, NULL, 10), window->resident_kib);
        window->share_kib = since(strtoull(value, NULL, 10), window->share_kib);
    }
}

struct aliases aliases_parse(const char *text)
{
    AUTO(vec_free) VEC(struct window) windows = {0};
    for (const char *end; *text; text = end + (*end != 0)) {
        end = strchrnul(text, '\n');
        if (text[strspn(text, "0123456789abcdef")] == '-')
            VEC_PUSH(&windows, parse_mapping(text, end));
        else if (windows.count)
            parse_figure(text, &windows.items[windows.count - 1]);
    }
    VEC_SORT(&windows, by_file_and_start);

    // Windows that overlap hold at least the pages of the fullest, and at least the sum of their shares.
    struct aliases aliases = {0};
    for (size_t next = 0; next < windows.count;) {
        struct window group = windows.items[next++];
        uint64_t fullest_kib = group.resident_kib;
        for (; next < windows.count; next++) {
            const struct window *window = &windows.items[next];
            if (window->file != group.file || window->start >= group.end)
                break;
            aliases.mapped_kib += (MIN(window->end, group.end) - window->start) / 1024;
            group.end = MAX(group.end, window->end);
            group.resident_kib += window->resident_kib;
            group.share_kib += window->share_kib;
            fullest_kib = MAX(fullest_kib, window->resident_kib);
        }
        aliases.resident_kib += since(MAX(fullest_kib, group.share_kib), group.resident_kib);
    }
    return aliases;
}
