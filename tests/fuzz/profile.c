// Any bytes, read as a profile and then reported. Checksums are put right first, or they would stop nearly
// all.
#include "base/cursor.h"
#include "core/alloc.h"
#include "output/export/export.h"
#include "output/html/html.h"
#include "output/report/annotation.h"
#include "output/report/difference.h"
#include "output/report/document.h"
#include "output/report/summary/summary.h"
#include "profile/format.h"
#include "profile/read.h"

#include <string.h>
#include <zlib.h>

static void mend_checksums(uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    cursor_take(&in, FORMAT_MAGIC_BYTES + 1);
    for (;;) {
        size_t start = cursor_offset(&in);
        uint64_t stored_size = cursor_uleb(&in);
        cursor_uleb(&in);
        cursor_take(&in, stored_size);
        size_t end = cursor_offset(&in);
        if (!cursor_take(&in, sizeof(uint32_t)) || in.failed)
            return;
        uint32_t checksum = (uint32_t)crc32_z(0, bytes + start, end - start);
        memcpy(bytes + end, &checksum, sizeof checksum);
    }
}

// One of them for each input, since they are many.
static void print_the_rest(struct page *page, struct analysis *analysis, size_t choice)
{
    enum { EXPORTS = 7, SOURCE = EXPORTS, INSTRUCTIONS, DIFFERENCE, HTML, CHOICES };
    choice %= CHOICES;
    if (choice < EXPORTS) {
        exporters[choice].write(page, analysis);
    } else if (choice == HTML) {
        html_write_run(page->out, analysis);
    } else if (choice == DIFFERENCE) {
        struct side sides[] = {{&analysis, 1}, {&analysis, 1}};
        AUTO(comparison_free) struct comparison comparison = comparison_new(sides);
        difference_print(page, sides, &comparison,
                         &(struct difference_request){{"a", "b"}, .row_limit = SIZE_MAX});
        html_write_difference(page->out, sides, &comparison, (const char *[]){"a", "b"});
    } else {
        struct error *err = annotation_print(
            page, analysis, &(struct annotation_request){.shows_assembly = choice == INSTRUCTIONS});
        error_free(&err);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    AUTO(alloc_free) uint8_t *bytes = memcpy(alloc_zeroed(size, 1), data, size);
    mend_checksums(bytes, size);
    AUTO(profile_free) struct profile *profile = profile_new();
    AUTO(error_free) struct error *err = profile_parse(profile, "input", bytes, size);
    if (err)
        return 0;
    AUTO(analysis_free) struct analysis *analysis = analysis_new(profile, &(struct selection){0});
    AUTO(page_close) struct page page = page_open(nowhere);
    summary_print(&page, analysis);
    document_print(&page, analysis);
    print_the_rest(&page, analysis, size);
    return 0;
}
