// Calls that complete requests, or tell that they are complete.
#pragma once

#include "job/mpi/intercept.h"
#include "job/mpi/receives.h"

// As those of intercept.h. Whether or not the call is counted, the receives that it completes get their
// sizes.
int intercept_completion(struct call *call, const struct mpi_function *function, const void *frame);

// What must be kept from before the call, which overwrites the handles.
struct watch {
    mpi_word handles;
    int count;
    uint64_t moment;
};

// After a call that failed or may have completed something.
void completion_charge(const struct call *call, const struct mpi_function *function,
                       const struct watch *watch, int result);

// What follows is the same for a poll that repeats and has few requests. It is part of each wrapper, where
// the function's letters are a literal, so the compiler works out every position.
#define IN_WRAPPER static inline __attribute__((always_inline))

enum { FEW_POLLED = 16 };

IN_WRAPPER size_t position_of(const char *letters, char letter)
{
    return __builtin_strchr(letters, letter) ? (size_t)(__builtin_strchr(letters, letter) - letters) + 1 : 0;
}

IN_WRAPPER int polled_count(const char *letters, mpi_word first)
{
    return letters[0] == 'n' ? (int)first : 1;
}

IN_WRAPPER bool polls_few(const char *letters, mpi_word first, mpi_word second)
{
    int count = polled_count(letters, first);
    return position_of(letters, 'w') && count > 0 && count <= FEW_POLLED &&
           (letters[0] == 'n' ? second : first);
}

// `at` has the arguments, by position.
IN_WRAPPER int poll_few(const char *letters, const struct mpi_function *function, mpi_code *next,
                        const void *frame, mpi_word *at)
{
    struct mpi_thread *thread = this_mpi_thread;
    union {
        uint32_t narrow[FEW_POLLED];
        mpi_word wide[FEW_POLLED];
    } handles;
    struct status statuses[FEW_POLLED];
    int count = polled_count(letters, at[1]);
    uint64_t moment = receives.moment;
    // Volatile, or the loops become calls of memcpy.
    const volatile void *given = (const volatile void *)at[position_of(letters, 'w')];
    if (handle_bytes() == sizeof(mpi_word))
        for (int i = 0; i < count; i++)
            handles.wide[i] = ((const volatile mpi_word *)given)[i];
    else
        for (int i = 0; i < count; i++)
            handles.narrow[i] = ((const volatile uint32_t *)given)[i];
    size_t status = position_of(letters, 's') + position_of(letters, 'S');
    if (at[status] == abi.status_ignore)
        at[status] = (mpi_word)statuses;
    poll_begin(thread, function, frame);
    int result = ((short_code *)(void *)next)(at[1], at[2], at[3], at[4], at[5], 0);
    poll_end(thread);
    if (UNLIKELY(result != 0 || *(const int *)at[position_of(letters, 'f') + position_of(letters, 'k')])) {
        struct call call;
        call_gather(&call, at[1], at[2], at[3], at[4], at[5], 0);
        completion_charge(&call, function, &(struct watch){(mpi_word)&handles, count, moment}, result);
    }
    return result;
}
