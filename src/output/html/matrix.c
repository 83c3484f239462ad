#include "analysis/mpi/calls.h"
#include "output/html/charts.h"
#include "output/html/series.h"

// For the whole run, and for stretches of it, which have an entry for each pair and step.
enum { MOST_PAIRS = 150000, MOST_TIMED_PAIRS = 25000 };

static int by_ranks(const void *first, const void *second)
{
    const struct peer_row *a = first, *b = second;
    return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

// Doubles the ranks in a block until there are few enough pairs. Then begins an object, and leaves it open.
static void put_blocks(struct page *page, const char *key, const struct analysis *analysis,
                       struct sheet *pairs, uint32_t *block, size_t most_pairs)
{
    while (pairs->row_count > most_pairs) {
        *block *= 2;
        sheet_free(pairs);
        *pairs = query_run_for(analysis, &mpi_peers_table, block);
    }
    sheet_order(pairs, (const uint16_t[2]){0}, by_ranks);
    put_key(page, key);
    buffer_format(&page->text, "{\"block\":%u,\"cells\":[", *block);
    uint32_t before[2] = {0};
    SHEET_EACH (peer_row, pair, pairs) {
        put_change(page, &before[0], pair->key[0]);
        put_change(page, &before[1], pair->key[1]);
        put_integer(page, pair->bytes);
        put_integer(page, pair->messages);
    }
    buffer_text(&page->text, "]");
}

void put_matrix(struct page *page, const struct bins *steps)
{
    uint32_t block = 1;
    AUTO(sheet_free) struct sheet pairs = query_run(steps->analysis, &mpi_peers_table);
    if (!pairs.row_count)
        return;
    put_blocks(page, "matrix", steps->analysis, &pairs, &block, MOST_PAIRS);
    if (bins_count(steps) > 1) {
        put_blocks(page, "timed", steps->analysis, &pairs, &block, MOST_TIMED_PAIRS);
        AUTO(series_free)
        struct series series = query_series(steps, &mpi_peers_table, &block, &pairs, SIZE_MAX);
        buffer_text(&page->text, put_series_start(page, &series, &pairs, &pairs) ? "}}" : "}");
    }
    buffer_text(&page->text, "}");
}
