#include "analysis/regions/regions.h"

static void emit(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    for (uint32_t id = 1; id < profile_count(query->profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(query->profile, id);
        bool was_left_open = tally->kind == TALLY_REGION &&
                             tallies_get(&analysis->tallies, id, REGION_OPEN) &&
                             analysis->job.fate != FATE_RUNNING;
        if ((tally->kind != TALLY_MISTAKE && !was_left_open) || !analysis->threads[tally->thread].is_selected)
            continue;
        uint32_t kind = was_left_open ? MISTAKE_NOT_ENDED : (uint32_t)tally->key;
        struct mistake_row *row = query_row(query, (uint32_t[]){tally->name, kind});
        row->name = profile_string(query->profile, tally->name);
        row->mistake = region_mistake_text(kind);
        uint32_t rank = rank_of_thread(query->profile, tally->thread);
        if (was_left_open)
            query_add(query, &row->count, query_when(query, rank, analysis->job.ranks[rank].wall_us), 1);
        else
            query_add_counter(query, &row->count, id, 0, 1);
    }
}

static const struct field fields[] = {COLUMN(mistake_row, name, FIELD_TEXT),
                                      COLUMN(mistake_row, mistake, FIELD_TEXT),
                                      COLUMN(mistake_row, count, FIELD_INTEGER, .role = ROLE_SUM),
                                      {0}};

const struct table_spec region_mistakes_table = {"region_mistakes", fields, TYPED_ROWS(mistake_row), emit,
                                                 .order = {CELL(mistake_row, count)}};
