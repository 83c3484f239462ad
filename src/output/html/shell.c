// The HTML round a page's data. No text of the profile's is in it but as digits, so none can become markup.
#include "base/words.h"
#include "core/alloc.h"
#include "core/table.h"
#include "output/html/data.h"
#include "output/report/json.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { TIGHT_LEVEL = 7, MOST_TIGHT_BYTES = 4 << 20, QUICK_LEVEL = 3 };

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

// Five digits for four bytes, which is 6% less than base64. They are the characters from '(' on, without '<'.
static void append_base85(struct buffer *out, const uint8_t *bytes, size_t size)
{
    char *text = buffer_extend(out, (size + 3) / 4 * 5);
    for (size_t at = 0; at < size; at += 4) {
        uint32_t group = 0;
        for (size_t i = 0; i < 4; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 5; i++, group /= 85)
            *text++ = (char)('(' + group % 85 + (group % 85 >= '<' - '('));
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
    buffer_format(out, "<script type=\"text/plain\" id=\"%s\" data-size=\"%lu\">", id, size);
    append_base85(out, packed, size);
    buffer_text(out, "</script>\n");
}

// Without the comments that fill whole lines, which are a quarter of the modules. Lines keep their numbers.
static void append_code(struct buffer *code, const char *text)
{
    buffer_text(code, "");
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *start = text + strspn(text, " ");
        const char *closing = text_after(start, "/*") ? strstr(start, "*/\n") : NULL;
        if (closing && closing == strstr(start, "*/"))
            for (; end < closing; end = strchr(end + 1, '\n'))
                buffer_text(code, "\n");
        else if (!text_after(start, "//"))
            buffer_append(code, start, (size_t)(end - start));
        buffer_text(code, "\n");
    }
}

// Unless it is there already, and then those that it imports by a statement.
static void put_module(struct page *page, const char *name, struct table *known)
{
    static const char import[] = " from \"sonde/";
    const char *text = file_text(name);
    if (!table_insert(known, &text))
        return;
    AUTO(buffer_free) struct buffer code = {0};
    append_code(&code, text);
    put_key(page, name);
    json_put_string(page, code.bytes);
    for (const char *at = code.bytes; (at = strstr(at, import));) {
        at += strlen(import);
        AUTO(text_free) char *imported = text_format("%.*s", (int)strcspn(at, "\""), at);
        put_module(page, imported, known);
    }
}

// A page has only the modules of its kind, which its data begin with.
static void append_modules(struct buffer *out, const char *data)
{
    AUTO(capture_close) struct capture modules;
    capture_open(&modules);
    AUTO(table_free) struct table known = SET_OF(const char *);
    const char *kind = text_after(data, "{\"page\":\"");
    AUTO(text_free) char *first = text_format("%.*s.js", (int)strcspn(kind, "\""), kind);
    buffer_text(&modules.page.text, "{");
    put_module(&modules.page, "style.css", &known);
    put_module(&modules.page, "main.js", &known);
    put_module(&modules.page, first, &known);
    buffer_text(&modules.page.text, "}");
    append_packed(out, "modules", capture_text(&modules));
}

void shell_write(FILE *out, struct capture *data)
{
    AUTO(page_close) struct page page = {.out = out};
    buffer_text(&page.text,
                "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                "style-src 'unsafe-inline'; script-src 'unsafe-inline' data:\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<link rel=\"icon\" href=\"data:,\">\n<title>sonde</title>\n"
                "<style>#loading { animation: 0s 3s backwards late } @keyframes late { from { visibility: "
                "hidden } }</style>\n");
    append_modules(&page.text, capture_text(data));
    append_packed(&page.text, "data", capture_text(data));
    buffer_format(
        &page.text,
        "<body>\n<p id=\"loading\">This page needs JavaScript, and a browser from 2023 or later.</p>\n"
        "<script>\n%s</script>\n</html>\n",
        file_text("boot.js"));
}
