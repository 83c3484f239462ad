#include "job/mpi/site.h"

#include "channel/mpi_counters.h"
#include "job/mpi/callers.h"
#include "profile/rows.h"
#include "unwind/script.h"

#include <stdio.h>
#include <string.h>

enum { MOST_NAME_BYTES = 64, MOST_BINDING_FRAMES = 48 };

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
        site->rule = process.agent->rule_at(address - 1);
    if (!site->is_scripted && site->rule.kind != RULE_FROM_SP && site->rule.kind != RULE_FROM_FP)
        start_counting(site, function, address - 1);
    return site;
}

// The innermost that can have a line, or else the binding's own.
static __attribute__((noinline)) uint64_t find_script_frame(mpi_word return_address)
{
    uint64_t frames[MOST_BINDING_FRAMES];
    uint32_t count = process.agent->capture(frames, MOST_BINDING_FRAMES);
    for (uint32_t i = 0; i < count; i++)
        if (frame_tag(frames[i]) == TAG_SCRIPT && script_frame_position(frames[i]) != SCRIPT_NO_SOURCE)
            return frames[i];
    return return_address - 1;
}

static struct site *scripted_site(struct mpi_thread *thread, const struct mpi_function *function,
                                  mpi_word return_address)
{
    const uint64_t unlike_addresses = 1ULL << 63;
    uint64_t glance = process.agent->script_glance();
    uint64_t place = (glance ? glance : find_script_frame(return_address)) | unlike_addresses;
    struct site *site = map_find(&thread->sites, sizeof *site, place, (mpi_word)function);
    if (UNLIKELY(!site) && (site = map_upsert(&thread->sites, sizeof *site, place, (mpi_word)function)))
        start_counting(site, function, find_script_frame(return_address));
    return site;
}

struct site *site_search(struct mpi_thread *thread, const struct mpi_function *function,
                         const struct frame_link *frame, struct site *site)
{
    mpi_word sp = (mpi_word)frame_link_stack(frame), fp = frame->caller_frame, pc = frame->return_address;
    for (;; site = map_find(&thread->sites, sizeof *site, pc, (mpi_word)function)) {
        if (UNLIKELY(!site))
            site = site_add(thread, function, pc);
        if (!site || site->calls)
            return site;
        if (site->is_scripted)
            return scripted_site(thread, function, pc);
        const mpi_word *anchor =
            (const mpi_word *)((site->rule.kind == RULE_FROM_SP ? sp : fp) + (mpi_word)site->rule.offset);
        pc = machine_code_address(anchor[-1]);
        sp = (mpi_word)anchor + rule_rise_bytes(site->rule);
        if (site->rule.fp_slot)
            fp = anchor[-site->rule.fp_slot];
    }
}
