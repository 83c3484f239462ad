#include "analysis/runs/catalogue.h"

#include "base/hash.h"

#include <string.h>

struct catalogue catalogue_new(void)
{
    return (struct catalogue){PTHREAD_MUTEX_INITIALIZER, TABLE_OF(struct catalogue_entry, name),
                              profile_new()};
}

void catalogue_free(struct catalogue *catalogue)
{
    table_free(&catalogue->entries);
    profile_free(&catalogue->texts);
}

uint64_t catalogue_enter(struct catalogue *catalogue, const char *kind, const struct item *item, double value)
{
    uint64_t id =
        hash_mix(hash_bytes(kind, strlen(kind)), hash_bytes(item->identity.bytes, item->identity.size));
    struct profile *texts = catalogue->texts;
    bool is_new;
    pthread_mutex_lock(&catalogue->lock);
    struct catalogue_entry *entry = table_upsert(&catalogue->entries, &id, &is_new);
    if (is_new || value > entry->largest || (value == entry->largest && item->line < entry->line))
        *entry = (struct catalogue_entry){id,
                                          cell_string(texts, item_intern_name(item, texts)).text,
                                          cell_string(texts, profile_intern(texts, item->file)).text,
                                          cell_string(texts, profile_intern(texts, item->source)).text,
                                          item->line,
                                          value};
    pthread_mutex_unlock(&catalogue->lock);
    return id;
}

struct measuring {
    struct catalogue *catalogue;
    const char *kind;
    struct table amounts;
};

static void add_amount(void *context, const struct item *item, double value)
{
    struct measuring *measuring = context;
    uint64_t id = catalogue_enter(measuring->catalogue, measuring->kind, item, value);
    ((struct amount *)table_upsert(&measuring->amounts, &id, NULL))->value += value;
}

struct table catalogue_measure(struct catalogue *catalogue, const struct matching *matching,
                               const struct table_spec *table)
{
    struct measuring measuring = {catalogue, table->diff.key, TABLE_OF(struct amount, value)};
    items_visit(matching, table, add_amount, &measuring);
    return measuring.amounts;
}
