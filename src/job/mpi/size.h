// The size of the data that a call's arguments describe. Those that MPI ignores are not looked at.
#pragma once

#include "job/mpi/call.h"
#include "job/mpi/library.h"
#include "job/mpi/state.h"

// The last type that was asked about.
struct known_type {
    mpi_word handle, bytes;
    uint32_t types_freed;
};

static inline uint64_t size_of_elements(int64_t count, mpi_word type, struct known_type *known)
{
    if (count <= 0) // then the type may be null
        return 0;
    type &= abi.handle_mask;
    uint32_t types_freed = process.types_freed;
    if (UNLIKELY(known->handle != type || known->types_freed != types_freed))
        *known = (struct known_type){type, library_type_bytes(type), types_freed};
    return (uint64_t)count * known->bytes;
}

static inline int64_t count_from(const struct mpi_function *function, mpi_word argument)
{
    return function->is_large ? (int64_t)argument : (int)argument;
}

uint64_t size_in_general(const struct mpi_function *function, const struct call *call,
                         struct known_type *known);

static inline uint64_t size_of_call(const struct mpi_function *function, const struct call *call,
                                    struct known_type *known)
{
    if (function->rank && (int)call->arguments[function->rank] == abi.proc_null)
        return 0;
    if (!function->is_simple)
        return size_in_general(function, call, known);
    return size_of_elements(count_from(function, call->arguments[function->amount.count]),
                            call->arguments[function->amount.type], known);
}
