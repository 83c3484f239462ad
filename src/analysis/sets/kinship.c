#include "analysis/sets/kinship.h"

#include "analysis/figures.h"
#include "core/alloc.h"

struct family {
    size_t parent, runs;
    double cpu_s;
};

static size_t head_of(struct family *families, size_t member)
{
    while (families[member].parent != member)
        member = families[member].parent = families[families[member].parent].parent;
    return member;
}

// By run. The caller frees it.
static struct family *join_families(const run_list *runs)
{
    struct bearer {
        uint64_t mark;
        size_t run;
    };
    struct family *families = alloc_zeroed(runs->count, sizeof *families);
    AUTO(table_free) struct table bearers = TABLE_OF(struct bearer, run);
    for (size_t i = 0; i < runs->count; i++) {
        families[i].parent = i;
        for (const uint64_t *mark = runs->items[i]->marks; mark < runs->items[i]->marks + RUN_MARKS; mark++) {
            bool is_new;
            struct bearer *bearer = table_upsert(&bearers, mark, &is_new);
            if (*mark && !is_new)
                families[head_of(families, bearer->run)].parent = i;
            bearer->run = i;
        }
    }
    return families;
}

void kinship_leave_out_others(const run_list *runs, struct run_texts *texts)
{
    AUTO(alloc_free) struct family *families = join_families(runs);
    const struct family *largest = families;
    for (size_t i = 0; i < runs->count; i++) {
        struct family *family = &families[head_of(families, i)];
        family->runs++;
        family->cpu_s += fmax(0, runs->items[i]->figures[RUN_CPU]);
        if (family->runs > largest->runs || (family->runs == largest->runs && family->cpu_s > largest->cpu_s))
            largest = family;
    }
    for (size_t i = 0; i < runs->count; i++) {
        size_t head = head_of(families, i);
        if (&families[head] == largest)
            continue;
        AUTO(buffer_free) struct buffer command = {0};
        figure_append_command(&command, texts->strings, runs->items[head]->command.id);
        run_set_cause(runs->items[i], texts, WHY_UNRELATED, "another program, as in `%.80s`", command.bytes);
    }
}
