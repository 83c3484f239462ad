// The tables of messages that calls.h declares.
#include "analysis/mpi/calls.h"
#include "analysis/query/query.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

struct size_row {
    struct size_key {
        uint32_t name, size_class;
    } key;
    const char *function;
    double min_bytes, below_bytes, messages, percent;
    double all_messages; // of its function, in the whole run
};

static void emit_sizes(struct query *query)
{
    const struct tallies *tallies = &query->analysis->tallies;
    query->sheet.lack = growth_lack(query->analysis);
    AUTO(alloc_free) double *all = alloc_zeroed(profile_count(query->profile, ROW_STRING), sizeof *all);
    TALLIES_EACH (id, tallies, TALLY_MPI_SIZES) {
        const struct tally *tally = mpi_tally(query->analysis, id, TALLY_MPI_SIZES);
        for (uint32_t i = 0; tally && i < SIZE_CLASSES; i++) {
            if (!tallies_get(tallies, id, i))
                continue;
            struct size_row *row = query_row(query, &(struct size_key){tally->name, i});
            query_add_counter(query, &row->messages, id, i, 1);
            all[tally->name] += (double)tallies_get(tallies, id, i);
        }
    }
    QUERY_EACH (size_row, row, query) {
        int bits = (int)row->key.size_class;
        row->function = cell_string(query->profile, row->key.name).text;
        row->min_bytes = bits ? ldexp(1, bits - 1) : 0;
        row->below_bytes = bits < SIZE_CLASSES - 1 ? ldexp(1, bits) : NAN;
        row->all_messages = all[row->key.name];
    }
}

static int by_name_and_size(const void *first, const void *second)
{
    const struct size_key *a = first, *b = second;
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->size_class, b->size_class);
}

static const struct field size_fields[] = {
    COLUMN(size_row, function, FIELD_FUNCTION),
    COLUMN(size_row, min_bytes, FIELD_BYTES, "from"),
    COLUMN(size_row, below_bytes, FIELD_BYTES, "below"),
    COLUMN(size_row, messages, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(size_row, percent, FIELD_PERCENT, "share", ROLE_SHARE, .dividend = CELL(size_row, messages),
           .divisor = CELL(size_row, function)),
    {0},
};

const struct table_spec mpi_sizes_table = {
    "mpi_sizes",
    size_fields,
    TYPED_ROWS(size_row),
    emit_sizes,
    .order = {CELL(size_row, all_messages)},
    .compare = by_name_and_size,
    .views = {{"mpi-sizes",
               "a histogram of each MPI function's message sizes",
               {{"function", "min_bytes", "below_bytes", "messages", "percent"}},
               "No MPI call moved any data.",
               .is_unlimited = true}},
    .page = {"Messages", "Sizes"}};

static void emit_peers(struct query *query)
{
    uint32_t block = query->argument ? *(const uint32_t *)query->argument : 1;
    query->sheet.lack = growth_lack(query->analysis);
    TALLIES_EACH (id, &query->analysis->tallies, TALLY_MPI_PEER) {
        const struct tally *tally = mpi_tally(query->analysis, id, TALLY_MPI_PEER);
        if (!tally || !tallies_get(&query->analysis->tallies, id, PEER_MESSAGES))
            continue;
        struct peer_row *row =
            query_row(query, (uint32_t[]){(uint32_t)(tally->key >> PEER_SENDER_SHIFT) / block,
                                          (uint32_t)tally->key / block});
        row->from = row->key[0];
        row->to = row->key[1];
        query_add_counter(query, &row->messages, id, PEER_MESSAGES, 1);
        query_add_counter(query, &row->bytes, id, PEER_BYTES, 1);
    }
}

static const struct field peer_fields[] = {
    COLUMN(peer_row, from, FIELD_INTEGER),
    COLUMN(peer_row, to, FIELD_INTEGER),
    COLUMN(peer_row, messages, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(peer_row, bytes, FIELD_BYTES, .role = ROLE_SUM),
    COLUMN(peer_row, mean_bytes, FIELD_BYTES, "each", RATIO(peer_row, bytes, messages)),
    {0},
};

const struct table_spec mpi_peers_table = {"mpi_peers",
                                           peer_fields,
                                           TYPED_ROWS(peer_row),
                                           emit_peers,
                                           .order = {CELL(peer_row, bytes)},
                                           .views = {{"mpi-peers",
                                                      "who sends how much to whom",
                                                      {{"from", "to", "messages", "bytes", "mean_bytes"}},
                                                      "No point-to-point message was counted."}}};
