// The rows of the core time while they are filled in.
#pragma once

#include "analysis/mpi/leaders.h"
#include "analysis/scaling/core_time.h"

// One member's work in a row: a thread's among those of its rank, or a rank's among all.
struct load {
    uint64_t row;
    uint32_t group, member;
    double work_s;
};

struct books {
    struct query *query;
    const struct analysis *analysis;
    const struct sharing *sharing;
    double threads, ranks;
    struct leader *leaders;
    struct table thread_loads, rank_loads;
};

#define OF(member) offsetof(struct core_time_row, member)

static inline double *cell_at(struct core_time_row *row, size_t offset)
{
    return (double *)((char *)row + offset);
}

static inline double sum_of(const struct books *books, size_t offset)
{
    double sum = 0;
    QUERY_EACH (core_time_row, row, books->query)
        sum += *cell_at(row, offset);
    return sum;
}

static inline struct core_time_row *row_of_call(const struct books *books, uint32_t frame, uint32_t call)
{
    const struct profile *profile = books->analysis->profile;
    const struct frame *at = profile_frame(profile, frame);
    bool is_own = at->line && books->analysis->is_own_file[at->file];
    return query_row(books->query,
                     &(struct core_time_key){is_own ? frame : 0, at->function, .call = is_own ? 0 : call});
}

static inline struct core_time_row *row_of_frame(const struct books *books, uint32_t frame)
{
    return row_of_call(books, frame, 0);
}

static inline double *unplaced(const struct books *books, enum cause cause)
{
    return &row_of_frame(books, 0)->seconds[cause];
}

// In idle_cores.c. The rows hold all that the threads did, and get the rest of the core time.
void charge_idle_cores(const struct books *books);
