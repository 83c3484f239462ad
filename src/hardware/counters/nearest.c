#include "hardware/counters/nearest.h"

#include "base/compiler.h"
#include "base/distance.h"
#include "hardware/counters/groups.h"
#include "hardware/counters/libpfm.h"
#include "hardware/counters/papi.h"

#include <stdio.h>
#include <string.h>

struct candidate {
    size_t distance;
    char name[96];
};

struct search {
    const char *typed;
    size_t length;
    struct candidate best[3];
};

static void consider(void *context, const char *name)
{
    struct search *search = context;
    struct candidate candidate = {edit_distance(search->typed, search->length, name)};
    (void)snprintf(candidate.name, sizeof candidate.name, "%s", name);
    for (struct candidate *best = search->best; best < search->best + COUNT_OF(search->best); best++) {
        if (strcmp(best->name, name) == 0)
            return;
        if (!*best->name || candidate.distance < best->distance) {
            struct candidate displaced = *best;
            *best = candidate;
            candidate = displaced;
        }
    }
}

void nearest_explain(const char *typed, char *message, size_t capacity)
{
    bool is_preset = strncasecmp(typed, "PAPI_", strlen("PAPI_")) == 0;
    const struct problem_words *trouble = is_preset ? papi_trouble() : NULL;
    if (trouble) {
        (void)snprintf(message, capacity, "'%.60s' needs PAPI, but %s: %s", typed, trouble->why,
                       trouble->remedy);
        return;
    }
    struct search search = {typed, strcspn(typed, ":.")};
    if (is_preset) {
        papi_each_name(consider, &search);
    } else {
        for (const struct counter_group *group = counter_groups; group->name; group++)
            consider(&search, group->name);
        event_each_generic_name(consider, &search);
        libpfm_each_name(consider, &search);
    }
    const char *cpu = libpfm_cpu();
    (void)snprintf(message, capacity, "there is no counter '%.100s' here; the nearest are %s, %s and %s%s",
                   typed, search.best[0].name, search.best[1].name, search.best[2].name,
                   is_preset || !strpbrk(typed, "_:.") || (cpu && *cpu) ? ""
                   : cpu                                                ? " (libpfm4 does not know this CPU)"
                         : " (a CPU's own events need libpfm4)");
}
