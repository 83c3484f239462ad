// The rank that comes last to a call does not wait, so the short calls of a site and size show what its
// transfer takes. All beyond that is waiting. See TALLY_MPI_DURATIONS.
#include "analysis/mpi/waiting.h"

#include "analysis/mpi/calls.h"
#include "analysis/mpi/roles.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

#include <string.h>

// Far slower than any cluster's network.
static const double slowest_latency_ns = 1e6, slowest_byte_ns = 10;

struct transfer {
    struct transfer_key {
        uint32_t name, frame;
        uint64_t size_class;
    } key;
    double call_ns; // on the rank where it is least
};

struct split {
    uint32_t key[4]; // the thread, name, stack and region
    double waiting_ns;
    double time_ns;
};

static double counter_of(const struct analysis *analysis, uint32_t tally, size_t counter)
{
    return (double)tallies_get(&analysis->tallies, tally, counter);
}

// The mean of the calls that are not long. NaN if the job was killed before it had counted one.
static double short_call_ns(const struct analysis *analysis, uint32_t id)
{
    double calls = counter_of(analysis, id, DURATION_CALLS) - counter_of(analysis, id, DURATION_LONG_CALLS);
    double time_ns = counter_of(analysis, id, DURATION_TIME) - counter_of(analysis, id, DURATION_LONG_TIME);
    return calls > 0 ? fmax(time_ns, 0) / calls : NAN;
}

// A receive may be too early every time, and on every rank that makes it.
static double longest_transfer_ns(const char *function, uint64_t size_class)
{
    return mpi_awaits_message(function)
               ? slowest_latency_ns + ldexp(slowest_byte_ns, (int)MIN(size_class, SIZE_CLASSES))
               : INFINITY;
}

static struct transfer *transfer_of(const struct analysis *analysis, struct table *transfers,
                                    const struct tally *tally)
{
    bool is_new;
    struct transfer *transfer = table_upsert(
        transfers, &(struct transfer_key){tally->name, mpi_site_frame(analysis, tally->stack), tally->key},
        &is_new);
    if (is_new)
        transfer->call_ns = longest_transfer_ns(profile_string(analysis->profile, tally->name), tally->key);
    return transfer;
}

static double waiting_ns(const struct analysis *analysis, uint32_t id, double transfer_ns)
{
    double own_ns = short_call_ns(analysis, id);
    if (own_ns > LONG_CALL_FACTOR * transfer_ns) // this rank is never the last
        return counter_of(analysis, id, DURATION_TIME) -
               counter_of(analysis, id, DURATION_CALLS) * transfer_ns;
    return counter_of(analysis, id, DURATION_LONG_TIME) -
           counter_of(analysis, id, DURATION_LONG_CALLS) * own_ns;
}

static bool can_split(const char *function)
{
    enum mpi_role role = mpi_role_of(function);
    return role != MPI_ROLE_POLLS && role != MPI_ROLE_TESTS && role != MPI_ROLE_STARTS_OR_ENDS &&
           strncmp(function, "MPI_File_", strlen("MPI_File_")) != 0;
}

static struct split *split_of(struct table *splits, const struct tally *tally)
{
    return table_upsert(splits, (uint32_t[]){tally->thread, tally->name, tally->stack, tally->region}, NULL);
}

static uint32_t rank_at(const struct analysis *analysis, uint32_t tally)
{
    return tally ? rank_of_thread(analysis->profile, profile_tally(analysis->profile, tally)->thread)
                 : UINT32_MAX;
}

// The tallies come rank by rank, so the table of splits need hold only one rank's.
double *waiting_shares_find(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    const struct tallies *tallies = &analysis->tallies;
    AUTO(table_free) struct table transfers = TABLE_OF(struct transfer, call_ns);
    TALLIES_EACH (id, tallies, TALLY_MPI_DURATIONS) {
        struct transfer *transfer = transfer_of(analysis, &transfers, profile_tally(profile, id));
        transfer->call_ns = fmin(transfer->call_ns, short_call_ns(analysis, id));
    }
    double *shares = alloc_zeroed(profile_count(profile, ROW_TALLY), sizeof *shares);
    AUTO(table_free) struct table splits = TABLE_OF(struct split, waiting_ns);
    for (uint32_t site = tallies->heads[TALLY_MPI_SITE], calls = tallies->heads[TALLY_MPI_DURATIONS]; site;) {
        uint32_t rank = rank_at(analysis, site);
        table_clear(&splits);
        for (uint32_t id = site; rank_at(analysis, id) == rank; id = tallies->nexts[id])
            split_of(&splits, profile_tally(profile, id))->time_ns += counter_of(analysis, id, SITE_TIME);
        for (; rank_at(analysis, calls) <= rank; calls = tallies->nexts[calls]) {
            const struct tally *tally = profile_tally(profile, calls);
            split_of(&splits, tally)->waiting_ns +=
                fmax(0, waiting_ns(analysis, calls, transfer_of(analysis, &transfers, tally)->call_ns));
        }
        for (; rank_at(analysis, site) == rank; site = tallies->nexts[site]) {
            const struct tally *tally = profile_tally(profile, site);
            const struct split *split = split_of(&splits, tally);
            bool is_known = transfers.count && can_split(profile_string(profile, tally->name));
            shares[site] = is_known ? fmin(1, split->waiting_ns / fmax(1, split->time_ns)) : NAN;
        }
    }
    return shares;
}

void waiting_add(struct query *query, double *cell, uint32_t tally, double share)
{
    if (isnan(share))
        return;
    query_add_counter(query, cell, tally, SITE_TIME, 1e-9 * share);
    query_add_counter(query, cell, tally, SITE_OPEN, 1e-9);
}
