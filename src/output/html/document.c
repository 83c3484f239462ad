#include "output/html/document.h"

struct page *document_open(struct document *document, const char *kind)
{
    capture_open(&document->data);
    texts_open(&document->texts);
    buffer_format(&document->data.page.text, "{\"page\":\"%s\",", kind);
    return &document->data.page;
}

void document_write(FILE *out, struct document *document)
{
    put_texts(&document->data.page, &document->texts);
    buffer_text(&document->data.page.text, "}");
    shell_write(out, &document->data);
}

void document_close(struct document *document)
{
    texts_close(&document->texts);
    capture_close(&document->data);
}
