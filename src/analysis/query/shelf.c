#include "analysis/query/shelf.h"

#include "core/alloc.h"

struct shelved {
    const struct table_spec *spec;
    struct sheet sheet;
};

struct shelf {
    VEC(struct shelved) sheets;
};

struct shelf *shelf_new(void)
{
    return alloc_zeroed(1, sizeof(struct shelf));
}

void shelf_free(struct shelf **shelf)
{
    VEC_EACH (shelved, &(*shelf)->sheets)
        sheet_free(&shelved->sheet);
    vec_free(&(*shelf)->sheets);
    alloc_free(shelf);
}

const struct sheet *shelf_find(const struct shelf *shelf, const struct table_spec *spec)
{
    VEC_EACH (shelved, &shelf->sheets)
        if (shelved->spec == spec)
            return &shelved->sheet;
    return NULL;
}

const struct sheet *shelf_put(struct shelf *shelf, const struct table_spec *spec, struct sheet sheet)
{
    VEC_PUSH(&shelf->sheets, ((struct shelved){spec, sheet}));
    return &shelf->sheets.items[shelf->sheets.count - 1].sheet;
}
