#include "analysis/mpi/calls.h"
#include "channel/mpi_counters.h"
#include "output/html/charts.h"
#include "output/html/growth.h"

// For the whole run, and for stretches of it, which have a cell for each pair and step.
enum { MOST_PAIRS = 150000, MOST_TIMED_PAIRS = 25000 };

struct traffic {
    uint32_t from, to;
    double bytes, messages;
};

// Between blocks of ranks, which are as small as they can be.
struct blocks {
    uint32_t size;
    struct table pairs; // of struct traffic
};

static void blocks_free(struct blocks *blocks)
{
    table_free(&blocks->pairs);
}

static struct blocks add_up_traffic(const struct sheet *peers, uint32_t most_pairs)
{
    struct table pairs = TABLE_OF(struct traffic, bytes);
    for (uint32_t size = 1;; size *= 2, table_clear(&pairs)) {
        for (size_t row = 0; row < peers->row_count && pairs.count <= most_pairs; row++) {
            struct traffic key = {(uint32_t)sheet_number(peers, row, "from") / size,
                                  (uint32_t)sheet_number(peers, row, "to") / size};
            struct traffic *pair = table_upsert(&pairs, &key, NULL);
            pair->bytes += sheet_number(peers, row, "bytes");
            pair->messages += sheet_number(peers, row, "messages");
        }
        if (pairs.count <= most_pairs)
            return (struct blocks){size, pairs};
    }
}

// Begins an object, and leaves it open.
static void put_blocks(struct page *page, const char *key, const struct blocks *blocks)
{
    put_key(page, key);
    buffer_format(&page->text, "{\"block\":%u,\"cells\":[", blocks->size);
    struct traffic before = {0};
    TABLE_EACH (const struct traffic, pair, &blocks->pairs) {
        put_change(page, &before.from, pair->from);
        put_change(page, &before.to, pair->to);
        put_integer(page, pair->bytes);
        put_integer(page, pair->messages);
    }
    buffer_text(&page->text, "]");
}

static void fill_traffic(struct series *series, const struct blocks *blocks)
{
    const struct analysis *analysis = series->bins->analysis;
    series_measure(
        series, (struct measure[]){
                    [PEER_MESSAGES] = {"messages", FIELD_RATIO}, [PEER_BYTES] = {"bytes", FIELD_BYTES}, {0}});
    if ((series->lack = growth_lack(analysis)))
        return;
    for (AUTO(growth_free) struct growth growth = growth_of(series, KIND_BIT(TALLY_MPI_PEER));
         growth_next(&growth);) {
        uint64_t ranks = profile_tally(analysis->profile, growth.tally)->key;
        struct traffic key = {(uint32_t)(ranks >> PEER_SENDER_SHIFT) / blocks->size,
                              (uint32_t)ranks / blocks->size};
        const struct traffic *pair = table_find(&blocks->pairs, &key);
        if (pair && growth.counter < series->measures.count)
            series_add(series, growth.bin, table_index(&blocks->pairs, pair), growth.counter, growth.amount);
    }
}

void put_matrix(struct page *page, const struct bins *steps)
{
    AUTO(sheet_free) struct sheet peers = mpi_peers_sheet(steps->analysis);
    if (!peers.row_count)
        return;
    AUTO(blocks_free) struct blocks whole = add_up_traffic(&peers, MOST_PAIRS);
    put_blocks(page, "matrix", &whole);
    if (bins_count(steps) > 1) {
        AUTO(blocks_free) struct blocks timed = add_up_traffic(&peers, MOST_TIMED_PAIRS);
        AUTO(series_free) struct series series = series_new(steps);
        fill_traffic(&series, &timed);
        put_blocks(page, "timed", &timed);
        put_series(page, &series);
        buffer_text(&page->text, "}");
    }
    buffer_text(&page->text, "}");
}
