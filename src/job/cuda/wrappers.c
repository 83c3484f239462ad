// The CUDA runtime asks cuGetProcAddress for each of the driver's functions, and others use dlsym or link to
// them. The agent loads this library as soon as the driver is there, which is before any of that.
#include "job/cuda/wrappers.h"

#include "base/words.h"
#include "job/cuda/calls.h"
#include "job/cuda/divert.h"
#include "job/cuda/memory.h"
#include "job/cuda/session.h"
#include "job/cuda/tell.h"
#include "job/cuda/windows.h"
#include "job/probe/lookup.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// No watched function has more than cuLaunchKernel's eleven, and each is an integer or a pointer.
typedef uint64_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k
typedef int wrapped(PARAMETERS);

enum { MOST_WRAPPERS = 384 };

static struct wrapper {
    wrapped *original;
    const struct driver_function *function;
    char name[48];
} wrappers[MOST_WRAPPERS];

static struct {
    pthread_mutex_t lock;
    size_t count;
    const struct link_map *library;
    struct image cupti;
    const struct driver *driver;
    _Atomic uint32_t image; // in which they are at work, or 0
} state = {PTHREAD_MUTEX_INITIALIZER};

static void *wrap(const char *name, void *original);

// A function that is newer than we know may have other arguments.
static void wrap_answer(const word *arguments)
{
    void **answer = (void **)arguments[1];
    if (*answer && (int)arguments[2] < DRIVER_FIRST_UNKNOWN_VERSION)
        *answer = wrap((const char *)arguments[0], *answer);
}

// The job's errno is as the driver left it.
static __attribute__((noinline)) int pass_on(const struct wrapper *wrapper, const word *w,
                                             void *return_address)
{
    const struct driver_function *function = wrapper->function;
    bool is_cuptis = (word)return_address >= state.cupti.start && (word)return_address < state.cupti.end;
    bool is_watched = state.image && state.image == *probe_agent->image && !is_cuptis;
    bool is_traced = is_watched && session_was_open();
    int before = errno;
    if (UNLIKELY(is_traced && function->effect == EFFECT_BEGIN_CAPTURE))
        windows_count_captures(1);
    if (UNLIKELY(is_traced && function->effect == EFFECT_ALLOCATE_MANAGED))
        windows_count_migrations();
    if (UNLIKELY(is_traced && (function->effect == EFFECT_END_CONTEXT || function->effect == EFFECT_RESET)))
        windows_forget_contexts();
    struct caller *caller = is_traced && function->is_timed ? calls_enter(function, wrapper->name, w) : NULL;
    // The address is free for another thread as soon as the driver has it back.
    if (UNLIKELY(is_watched && function->effect >= EFFECT_UNMAP))
        memory_release(function->effect, w);
    errno = before;
    int result = wrapper->original(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
    int after = errno;
    if (caller)
        calls_leave(caller, result == 0);
    if (UNLIKELY(is_traced && (function->effect == EFFECT_END_CAPTURE ||
                               (function->effect == EFFECT_BEGIN_CAPTURE && result))))
        windows_count_captures(-1);
    if (UNLIKELY(function->effect == EFFECT_LOOK_UP && !result && !is_cuptis))
        wrap_answer(w);
    if (UNLIKELY(is_watched && function->effect >= EFFECT_ALLOCATE && function->effect < EFFECT_UNMAP))
        memory_notice(state.driver, function->effect, w, result);
    if (UNLIKELY(is_watched && function->effect == EFFECT_RESET && !result))
        memory_reset((int)w[0]);
    errno = after;
    return result;
}

// clang-format off
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
                            EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define ALL(each) SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01) SIXTY_FOUR(each, 02) \
                  SIXTY_FOUR(each, 03) SIXTY_FOUR(each, 04) SIXTY_FOUR(each, 05)

#define DEFINE_ENTRY(octal)                                                                                  \
    static int cuda_wrapper_##octal(PARAMETERS)                                                              \
    {                                                                                                        \
        return pass_on(&wrappers[octal], (word[]){a, b, c, d, e, f, g, h, i, j, k}, __builtin_return_address(0)); \
    }
#define LIST_ENTRY(octal) cuda_wrapper_##octal,
ALL(DEFINE_ENTRY) // NOLINT(readability-function-size): the parameters are the driver's
static wrapped *const entries[MOST_WRAPPERS] = {ALL(LIST_ENTRY)};
// clang-format on

static void *wrap(const char *name, void *original)
{
    const struct driver_function *function = function_named(name);
    if (!function)
        return original;
    pthread_mutex_lock(&state.lock);
    size_t at = 0;
    while (at < state.count && (void *)wrappers[at].original != original && (void *)entries[at] != original)
        at++;
    if (at == state.count && at < MOST_WRAPPERS) {
        wrappers[state.count++] = (struct wrapper){(wrapped *)original, function};
        (void)snprintf(wrappers[at].name, sizeof wrappers[at].name, "%s", name);
    }
    pthread_mutex_unlock(&state.lock);
    return at < MOST_WRAPPERS ? (void *)entries[at] : original;
}

// A function for memory that has a twin with "_v2" takes 32-bit addresses. A third version is not known.
static void *wrap_export(const char *name, void *original)
{
    char twin[sizeof wrappers[0].name + 8];
    (void)snprintf(twin, sizeof twin, "%s_v2", name);
    const char *version = strstr(name, "_v");
    bool is_old = text_after(name, "cuMem") && lookup_in(state.library, twin);
    return is_old || (version && version[2] != '2') ? original : wrap(name, original);
}

EXPORT probe_hook sonde_probe_hook;
bool sonde_probe_hook(const struct link_map *module, const struct link_map *last_permanent)
{
    (void)last_permanent;
    if (!text_after(path_name(module->l_name), "libcuda.so"))
        return false;
    const char *tool = getenv(CUDA_PROBE_VARIABLE);
    if (!tool || strcmp(path_name(tool), CUDA_PROBE_FILE_NAME) != 0)
        return false;
    state.library = module;
    divert(module, "libcuda.so", "cu", wrap_export);
    return true;
}

void wrappers_ignore(const struct link_map *cupti)
{
    image_of(cupti, &state.cupti);
}

void wrappers_start(const struct driver *driver)
{
    state.driver = driver;
    state.image = probe_agent ? *probe_agent->image : 0;
    if (!state.library)
        probe_note("GPU memory by line", NULL, "the driver was loaded in a way that sonde could not follow");
}
