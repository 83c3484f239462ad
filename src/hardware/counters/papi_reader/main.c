// Usage: sonde-papi DESCRIPTOR
// Writes PAPI's presets to that file, as a struct papi_presets. PAPI starts all the components that it was
// built with, GPU drivers among them, and libpapi.so can call putenv, srandom and sigaction. So it runs here,
// and never in a job or in the process whose environment a job inherits.
#include "base/compiler.h"
#include "hardware/counters/papi_presets.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define FIRST_PRESET 0x80000000U
enum { PATIENCE_S = 20 };

// As ten times the major, plus the minor. Later ones are looked for, to tell that they are not known.
enum { OLDEST_VERSION = 50, NEWEST_VERSION = 72, LAST_SOUGHT_VERSION = 99 };

// PAPI_event_info_t, from papi.h.
struct event_info {
    unsigned code;
    char name[1024], descriptions[64 + 1024];
    int component;
    char unit[64];
    int unused[6];
    unsigned term_count, category;
    char derivation[64], postfix[256];
    unsigned term_codes[PRESET_MAX_TERMS];
    char terms[PRESET_MAX_TERMS][256];
    char note[1024];
    int qualifier_count; // this and the next came with 7.2
    char qualifiers[2][8][1024];
};

static void *open_any_version(void)
{
    void *library = dlopen("libpapi.so", RTLD_NOW);
    for (int version = LAST_SOUGHT_VERSION; version >= OLDEST_VERSION && !library; version--) {
        char name[32];
        (void)snprintf(name, sizeof name, "libpapi.so.%d.%d", version / 10, version % 10);
        library = dlopen(name, RTLD_NOW);
        *strrchr(name, '.') = 0;
        library = library || version % 10 ? library : dlopen(name, RTLD_NOW);
    }
    return library;
}

// PAPI_library_init refuses any version but its own with PAPI_EINVAL.
static enum papi_outcome start(int (*initialize)(int version))
{
    enum { WRONG_VERSION = -1 };
    for (int version = OLDEST_VERSION; version <= NEWEST_VERSION; version++) {
        int result = initialize(version / 10 << 24 | version % 10 << 16);
        if (result != WRONG_VERSION)
            return result > 0 ? PAPI_WAS_READ : PAPI_FAILED;
    }
    return PAPI_IS_UNKNOWN;
}

#define COPY_TEXT(to, from) memcpy(to, from, strnlen(from, sizeof(to) - 1))

static enum papi_outcome read_presets(struct preset *presets)
{
    void *library = open_any_version();
    if (!library)
        return PAPI_IS_ABSENT;
    int (*initialize)(int) = dlsym(library, "PAPI_library_init");
    int (*describe)(int code, struct event_info *info) = dlsym(library, "PAPI_get_event_info");
    enum papi_outcome outcome = initialize && describe ? start(initialize) : PAPI_IS_UNKNOWN;
    for (unsigned i = 0; i < MOST_PRESETS && outcome == PAPI_WAS_READ; i++) {
        struct event_info info = {0};
        if (describe((int)(FIRST_PRESET + i), &info) != 0)
            continue;
        COPY_TEXT(presets[i].name, info.name);
        COPY_TEXT(presets[i].derivation, info.derivation);
        COPY_TEXT(presets[i].postfix, info.postfix);
        presets[i].term_count = MIN(info.term_count, PRESET_MAX_TERMS);
        for (unsigned term = 0; term < presets[i].term_count; term++)
            COPY_TEXT(presets[i].terms[term], info.terms[term]);
    }
    return outcome;
}

// It leaves no output and no core file, and cannot hang its caller.
static void set_apart(void)
{
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO && nowhere >= 0; fd++)
        dup2(nowhere, fd);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    sigset_t none;
    sigemptyset(&none);
    (void)signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(PATIENCE_S);
}

int main(int count, char **arguments)
{
    int fd = count == 2 ? (int)strtol(arguments[1], NULL, 10) : -1;
    struct papi_presets *answer = mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (answer == MAP_FAILED || ftruncate(fd, sizeof *answer) < 0)
        return 1;
    set_apart();
    answer->outcome = read_presets(answer->presets);
    _exit(0);
}
