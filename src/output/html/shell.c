// The HTML round a page's data. No text of the profile's is in it but as base64, so none can become markup.
#include "core/alloc.h"
#include "output/html/data.h"
#include "output/report/json.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { TIGHT_LEVEL = 6, MOST_TIGHT_BYTES = 4 << 20, QUICK_LEVEL = 3 };

static const char boot_name[] = "boot.js";

// See CMakeLists.txt.
extern const char html_files[];

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

static const char *file_text(const char *name)
{
    const char *file = html_files;
    while (*file && strcmp(file, name) != 0)
        file = after(after(file));
    return *file ? after(file) : "";
}

static void append_base64(struct buffer *out, const void *untyped_bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = untyped_bytes;
    char *text = buffer_extend(out, (size + 2) / 3 * 4);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *text++ = (char)(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

static void append_packed(struct buffer *out, const char *id, const char *json)
{
    size_t length = strlen(json);
    uLongf size = compressBound(length);
    AUTO(alloc_free) Bytef *packed = alloc_resize(NULL, size, 1);
    if (compress2(packed, &size, (const Bytef *)json, length,
                  length < MOST_TIGHT_BYTES ? TIGHT_LEVEL : QUICK_LEVEL) != Z_OK)
        abort();
    buffer_format(out, "<script type=\"text/plain\" id=\"%s\">", id);
    append_base64(out, packed, size);
    buffer_text(out, "</script>\n");
}

static void append_modules(struct buffer *out)
{
    AUTO(capture_close) struct capture modules;
    capture_open(&modules);
    buffer_text(&modules.page.text, "{");
    for (const char *file = html_files; *file; file = after(after(file))) {
        if (!strstr(file, ".js") || strcmp(file, boot_name) == 0)
            continue;
        put_key(&modules.page, file);
        json_put_string(&modules.page, after(file));
    }
    buffer_text(&modules.page.text, "}");
    append_packed(out, "modules", capture_text(&modules));
}

void shell_write(FILE *out, struct capture *data)
{
    AUTO(page_close) struct page page = {.out = out};
    buffer_format(&page.text,
                  "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline' data:\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<link rel=\"icon\" href=\"data:,\">\n<title>sonde</title>\n<style>\n%s</style>\n",
                  file_text("style.css"));
    append_modules(&page.text);
    append_packed(&page.text, "data", capture_text(data));
    buffer_format(
        &page.text,
        "<body>\n<p id=\"loading\">This page needs JavaScript, and a browser from 2023 or later.</p>\n"
        "<script>\n%s</script>\n</html>\n",
        file_text(boot_name));
}
