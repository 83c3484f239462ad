#include "job/mpi/site.h"

#include "channel/mpi_counters.h"
#include "job/mpi/callers.h"
#include "profile/rows.h"

#include <stdio.h>
#include <string.h>

enum { MOST_NAME_BYTES = 64 };

static volatile uint64_t *site_tally(const struct site *site, struct tally_request request)
{
    const struct mpi_function *function = (const struct mpi_function *)site->key.second;
    char name[MOST_NAME_BYTES];
    (void)snprintf(name, sizeof name, "MPI_%.*s", (int)mpi_name_length(function->name), function->name);
    request.name = name;
    request.region = this_mpi_thread->region;
    request.frames = &site->frame;
    request.frame_count = 1;
    return tally_new(&request);
}

void site_add_sizes(struct site *site)
{
    char forms[SIZE_CLASSES + 1] = "";
    memset(forms, COUNTER_SUM, SIZE_CLASSES);
    site->sizes =
        site_tally(site, (struct tally_request){TALLY_MPI_SIZES, .forms = forms, .is_totals_only = true});
}

struct durations {
    struct map_key key; // the site's counters, and the size class
    volatile uint64_t *counters;
    uint64_t shortest_ticks;
};

void site_add_duration(struct mpi_thread *thread, struct site *site, uint32_t class, uint64_t ticks)
{
    struct durations *known =
        map_find(&thread->durations, sizeof *known, (mpi_word)site->calls, class)
            ?: map_upsert(&thread->durations, sizeof *known, (mpi_word)site->calls, class);
    if (!known)
        return;
    if (!known->counters) {
        known->counters =
            site_tally(site, (struct tally_request){TALLY_MPI_DURATIONS, .key = class,
                                                    .forms = DURATION_FORMS, .is_totals_only = true});
        known->shortest_ticks = ticks;
    }
    volatile uint64_t *counters = known->counters;
    if (ticks * LONG_CALL_FACTOR < known->shortest_ticks) { // all the earlier calls turn out to be long
        counters[DURATION_LONG_CALLS] = counters[DURATION_CALLS];
        counters[DURATION_LONG_TIME] = counters[DURATION_TIME];
    }
    counters[DURATION_CALLS]++;
    counters[DURATION_TIME] += ticks;
    if (ticks > known->shortest_ticks * LONG_CALL_FACTOR) {
        counters[DURATION_LONG_CALLS]++;
        counters[DURATION_LONG_TIME] += ticks;
    }
    known->shortest_ticks = MIN(known->shortest_ticks, ticks);
    site->instant_classes |= (uint64_t)(ticks < ticks_in_about_a_microsecond()) << class;
}

static uint64_t flags_of(enum mpi_role role)
{
    if (role_has_bytes(role))
        return SITE_HAS_BYTES;
    return role == MPI_ROLE_STARTS_OR_ENDS ? SITE_STARTS_OR_ENDS_MPI : 0;
}

static __attribute__((noinline)) void start_counting(struct site *site, const struct mpi_function *function,
                                                     uint64_t frame)
{
    site->frame = frame;
    site->calls = site_tally(
        site, (struct tally_request){TALLY_MPI_SITE, .key = flags_of(function->role), .forms = SITE_FORMS});
}

static __attribute__((noinline)) struct site *site_add(struct mpi_thread *thread,
                                                       const struct mpi_function *function, mpi_word address)
{
    struct site *site = map_upsert(&thread->sites, sizeof *site, address, (mpi_word)function);
    if (!site)
        return NULL;
    enum caller_kind kind = caller_kind(address);
    site->is_scripted = kind == CALLER_SCRIPT;
    if (kind == CALLER_RELAY)
        site->rule = probe_agent->rule_at(address - 1);
    if (!site->is_scripted && !caller_frame_can_step(site->rule))
        start_counting(site, function, address - 1);
    return site;
}

static struct site *scripted_site(struct mpi_thread *thread, const struct mpi_function *function,
                                  mpi_word return_address)
{
    const uint64_t unlike_addresses = 1ULL << 63;
    uint64_t glance = probe_agent->script_glance();
    uint64_t place = (glance ? glance : call_site_script_frame(return_address - 1)) | unlike_addresses;
    struct site *site = map_find(&thread->sites, sizeof *site, place, (mpi_word)function);
    if (UNLIKELY(!site) && (site = map_upsert(&thread->sites, sizeof *site, place, (mpi_word)function)))
        start_counting(site, function, call_site_script_frame(return_address - 1));
    return site;
}

struct site *site_search(struct mpi_thread *thread, const struct mpi_function *function,
                         const struct frame_link *frame, struct site *site)
{
    struct caller_frame caller = caller_frame_of(frame);
    for (;; site = map_find(&thread->sites, sizeof *site, caller.return_address, (mpi_word)function)) {
        if (UNLIKELY(!site))
            site = site_add(thread, function, caller.return_address);
        if (!site || site->calls)
            return site;
        if (site->is_scripted)
            return scripted_site(thread, function, caller.return_address);
        caller_frame_step(&caller, site->rule);
    }
}
