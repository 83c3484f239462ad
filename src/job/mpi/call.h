// One call on its way to MPI.
#pragma once

#include "job/mpi/function.h"

enum { FEW_ARGUMENTS = 6 };

typedef int short_code(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word); // as every poll is

struct call {
    mpi_word arguments[1 + MOST_ARGUMENTS]; // by position
    mpi_code *next;
    bool has_many_arguments;
    const struct started *started; // set only for a call that starts requests
};

static inline void call_gather(struct call *call, mpi_word a, mpi_word b, mpi_word c, mpi_word d, mpi_word e,
                               mpi_word f)
{
    mpi_word *to = call->arguments;
    to[1] = a, to[2] = b, to[3] = c, to[4] = d, to[5] = e, to[6] = f;
}

static inline void call_gather_more(struct call *call, mpi_word g, mpi_word h, mpi_word i, mpi_word j,
                                    mpi_word k, mpi_word l, mpi_word m)
{
    mpi_word *to = call->arguments;
    to[7] = g, to[8] = h, to[9] = i, to[10] = j, to[11] = k, to[12] = l, to[13] = m;
}

// Of a call that starts or completes requests.
static inline int call_request_count(const struct call *call, const struct mpi_function *function)
{
    return function->amount.count ? (int)call->arguments[function->amount.count] : 1;
}

static inline int call_pass_on(const struct call *call)
{
    const mpi_word *at = call->arguments;
    if (call->has_many_arguments)
        return call->next(at[1], at[2], at[3], at[4], at[5], at[6], at[7], at[8], at[9], at[10], at[11],
                          at[12], at[13]);
    return ((short_code *)(void *)call->next)(at[1], at[2], at[3], at[4], at[5], at[6]);
}
