#include "job/mpi/size.h"

static int64_t count_at(const struct mpi_function *function, mpi_word array, int index)
{
    return function->is_large ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

uint64_t size_in_general(const struct mpi_function *function, const struct call *call,
                         struct known_type *known)
{
    const mpi_word *arguments = call->arguments;
    // Between two groups, the root is MPI_ROOT to itself and MPI_PROC_NULL to the rest of its group.
    if (function->root && (int)arguments[function->root] < 0)
        return 0;
    bool is_in_place = function->buffer && arguments[function->buffer] == abi.in_place;
    struct amount amount = is_in_place ? function->amount_in_place : function->amount;
    mpi_word communicator = function->communicator ? arguments[function->communicator] & abi.handle_mask : 0;
    if (function->communicator && !library_knows_communicator(communicator))
        return 0;
    int reached = library_count_reached(communicator, function->reach);
    uint64_t absent = function->reach == REACH_NEIGHBOURS ? library_absent_neighbours(communicator) : 0;
    if (!amount.counts && !absent) {
        int64_t count = amount.count ? count_from(function, arguments[amount.count]) : 1;
        int parts = function->partitions ? (int)arguments[function->partitions] : reached;
        return size_of_elements(count * parts, arguments[amount.type], known);
    }

    if ((amount.counts && !arguments[amount.counts]) || (amount.types && !arguments[amount.types]))
        return 0;
    uint64_t bytes = 0;
    int first = function->reach == REACH_ONE ? library_rank_in(communicator) : 0;
    for (int i = first; i < first + reached; i++) {
        if (i < MOST_SIDES && absent >> i & 1)
            continue;
        mpi_word type = amount.types ? handle_at(arguments[amount.types], (size_t)i) : arguments[amount.type];
        int64_t count = amount.counts ? count_at(function, arguments[amount.counts], i)
                                      : count_from(function, arguments[amount.count]);
        bytes += size_of_elements(count, type, known);
    }
    return bytes;
}
