#include "record/collect/naming/spinning.h"

#include "core/alloc.h"
#include "record/symbols/spin_loops.h"

enum { MOST_FUNCTION_BYTES = 32 << 10 };

// These run no work but the program's. Their loops are long, and call helpers to read the clock or seek a
// task.
static bool only_schedules(enum runtime runtime)
{
    return runtime == RUNTIME_OPENMP || runtime == RUNTIME_TBB;
}

static bool code_spins(const struct job_binary *binary, uint64_t address, const struct symbol_location *found)
{
    bool is_whole = only_schedules(binary->runtime) && found->end - found->start <= MOST_FUNCTION_BYTES;
    uint64_t start = is_whole ? found->start : MAX(found->start, address - SPIN_LOOP_MOST_BYTES);
    uint64_t end = is_whole ? found->end : MIN(found->end, address + SPIN_LOOP_MOST_BYTES);
    if (address < start || address >= end)
        return false;
    AUTO(alloc_free) uint8_t *bytes = alloc_zeroed(end - start, 1);
    struct machine_code code = {symbols_machine(binary->symbols), bytes, end - start};
    return symbols_read_code(binary->symbols, start, bytes, code.size) &&
           ((is_whole && spin_hint_is_in(code)) || spin_loop_is_around(code, address - start));
}

enum runtime spinning_recognise(const struct job_binary *binary, uint64_t address,
                                const struct symbol_location *found)
{
    for (uint32_t i = 0; i < found->count; i++) {
        enum runtime runtime =
            found->frames[i].name ? runtime_waiting_in(found->frames[i].name) : RUNTIME_NONE;
        if (runtime)
            return runtime;
    }
    return binary->runtime && binary->symbols && code_spins(binary, address, found) ? binary->runtime
                                                                                    : RUNTIME_NONE;
}

struct spinning spinning_below(struct spinning above, const struct job_binary *binary,
                               const struct location *location)
{
    if (location->waits_in == RUNTIME_OF_CALLER)
        return (struct spinning){above.inside, above.waiting ?: above.inside};
    if (binary->library & LIBRARIES_OF_SYSTEM)
        return above;
    // The CUDA runtime, which may be part of the program, lies between a call that waits and the driver.
    // NCCL's proxy polls the network through plug-ins, and as in MPI its transfers count as waiting too.
    bool goes_on = above.waiting == RUNTIME_CUDA || above.waiting == RUNTIME_NCCL ||
                   (above.waiting == binary->runtime && only_schedules(binary->runtime));
    return (struct spinning){binary->runtime, goes_on ? above.waiting : location->waits_in};
}

uint32_t spinning_frame(struct profile *profile, enum runtime runtime)
{
    AUTO(text_free) char *name = text_format("[waiting in %s]", runtime_name(runtime));
    struct module module = {profile_intern(profile, name), .flags = MODULE_NO_LINES};
    struct function function = {.name = module.path,
                                .module = profile_define(profile, ROW_MODULE, &module),
                                .flags = FUNCTION_MARKER | FUNCTION_SPINNING};
    return profile_define(profile, ROW_FRAME,
                          &(struct frame){.function = profile_define(profile, ROW_FUNCTION, &function)});
}
