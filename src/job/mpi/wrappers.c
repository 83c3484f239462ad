// The wrappers, made from the table. Each only gathers its arguments, and stays on the stack meanwhile.
#include "base/compiler.h"
#include "job/mpi/completion.h"

enum {
#define FUNCTION(name, role, reach, letters) INDEX_##name, // NOLINT(readability-identifier-naming)
#include "channel/mpi_functions.h"
};

// Protected, so that the names outlive `strip` and yet cost the loader no look-up.
#define WRAPPER __attribute__((visibility("protected")))
#define PARAMETERS                                                                                  \
    mpi_word a, mpi_word b, mpi_word c, mpi_word d, mpi_word e, mpi_word f, mpi_word g, mpi_word h, \
        mpi_word i, mpi_word j, mpi_word k, mpi_word l, mpi_word m

// What the caller did not pass is not read.
#define IF_PASSED(letters, position, value) (sizeof(letters) > (position) ? (value) : 0)

#define INTERCEPTOR(role)                                                              \
    ((role) == MPI_ROLE_POLLS                                   ? intercept_poll       \
     : (role) == MPI_ROLE_COMPLETES || (role) == MPI_ROLE_TESTS ? intercept_completion \
     : (role) == MPI_ROLE_STARTS_REQUESTS                       ? intercept_start      \
     : (role) == MPI_ROLE_PREPARES                              ? intercept_prepare    \
                                                                : intercept)

#define IS_PLAIN_POLL(role) ((role) == MPI_ROLE_POLLS || ((role) == MPI_ROLE_TESTS && !receives.awaited))

// NOLINTBEGIN(readability-function-size): MPI decides how many parameters there are
#define DEFINE_WRAPPER(symbol, name, way, role, letters)                                                   \
    WRAPPER mpi_code symbol;                                                                               \
    int symbol(PARAMETERS)                                                                                 \
    {                                                                                                      \
        struct mpi_thread *thread = this_mpi_thread;                                                       \
        const void *frame = FRAME_LINK();                                                                  \
        if (IS_PLAIN_POLL(MPI_ROLE_##role) &&                                                              \
            LIKELY(poll_repeats(thread, &functions[INDEX_##name], frame))) {                               \
            poll_begin(thread, &functions[INDEX_##name], frame);                                           \
            int result = ((short_code *)(void *)functions[INDEX_##name].ways[way].next)(a, b, c, d, e, f); \
            poll_end(thread);                                                                              \
            return result;                                                                                 \
        }                                                                                                  \
        if (MPI_ROLE_##role == MPI_ROLE_TESTS &&                                                           \
            LIKELY(polls_few(letters, a, b) && poll_repeats(thread, &functions[INDEX_##name], frame)))     \
            return poll_few(letters, &functions[INDEX_##name], functions[INDEX_##name].ways[way].next,     \
                            frame, (mpi_word[]){0, a, b, c, d, e});                                        \
        struct call call;                                                                                  \
        call_gather(&call, a, b, c, d, e, f);                                                              \
        if (sizeof(letters) - 1 > FEW_ARGUMENTS)                                                           \
            call_gather_more(&call, g, IF_PASSED(letters, 8, h), IF_PASSED(letters, 9, i),                 \
                             IF_PASSED(letters, 10, j), IF_PASSED(letters, 11, k),                         \
                             IF_PASSED(letters, 12, l), IF_PASSED(letters, 13, m));                        \
        call.has_many_arguments = sizeof(letters) - 1 > FEW_ARGUMENTS;                                     \
        call.next = functions[INDEX_##name].ways[way].next;                                                \
        return INTERCEPTOR(MPI_ROLE_##role)(&call, &functions[INDEX_##name], frame);                       \
    }

#define FUNCTION(name, role, reach, letters)                 \
    DEFINE_WRAPPER(sonde_MPI_##name, name, 0, role, letters) \
    DEFINE_WRAPPER(sonde_PMPI_##name, name, 1, role, letters)
#include "channel/mpi_functions.h"
// NOLINTEND(readability-function-size)

struct mpi_function functions[] = {
#define FUNCTION(title, role, reach, arguments) \
    {MPI_ROLE_##role, REACH_##reach, .name = #title, arguments, {{sonde_MPI_##title}, {sonde_PMPI_##title}}},
#include "channel/mpi_functions.h"
};

const size_t function_count = COUNT_OF(functions);
