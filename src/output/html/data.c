#include "output/html/data.h"

#include "output/export/words.h"

#include <stdlib.h>
#include <string.h>

static ssize_t keep(void *kept, const char *bytes, size_t size)
{
    buffer_append(kept, bytes, size);
    return (ssize_t)size;
}

void capture_open(struct capture *capture)
{
    enum { WIDTH = 1000 };
    *capture = (struct capture){{.width = WIDTH}};
    capture->page.out = fopencookie(&capture->kept, "w", (cookie_io_functions_t){.write = keep});
    if (!capture->page.out)
        abort();
}

const char *capture_text(struct capture *capture)
{
    page_close(&capture->page);
    (void)fflush(capture->page.out);
    buffer_text(&capture->kept, "");
    return capture->kept.bytes;
}

void capture_close(struct capture *capture)
{
    page_close(&capture->page);
    (void)fclose(capture->page.out);
    buffer_free(&capture->kept);
}

// A page is flushed only at the end of a line, which no bracket that opens here is.
void put_comma(struct page *page)
{
    if (!page->text.size || !strchr("[{", page->text.bytes[page->text.size - 1]))
        buffer_append(&page->text, ",", 1);
}

void put_key(struct page *page, const char *key)
{
    put_comma(page);
    buffer_format(&page->text, "\"%s\":", key);
}

void put_integer(struct page *page, double value)
{
    put_comma(page);
    if (!(fabs(value) < 0x1p63)) {
        buffer_text(&page->text, "null");
        return;
    }
    buffer_append(&page->text, "-", value <= -0.5);
    append_number(&page->text, (uint64_t)llround(fabs(value)));
}

void put_change(struct page *page, uint32_t *before, uint32_t value)
{
    put_integer(page, (double)value - *before);
    *before = value;
}

void put_integers(struct page *page, const char *key, const double *values, size_t count)
{
    put_key(page, key);
    buffer_text(&page->text, "[");
    for (size_t i = 0; i < count; i++)
        put_integer(page, values[i]);
    buffer_text(&page->text, "]");
}
