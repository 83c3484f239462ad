#include "hardware/counters/papi.h"

#include "base/compiler.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_PRESET 0x80000000U
enum { MOST_PRESETS = 128, OLDEST_MAJOR = 5, NEWEST_MAJOR = 9, NEWEST_MINOR = 9 };

// Its PAPI_event_info_t, as from version 5 on.
struct preset {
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
    char room_for_later_versions[8192];
};

static struct {
    bool was_tried;
    int (*describe)(int code, struct preset *preset); // null if it is not installed
} papi;

// Its file is named for its version, and it starts only for a caller that gives the same one.
static void *open_any_version(void)
{
    void *library = dlopen("libpapi.so", RTLD_NOW | RTLD_LOCAL);
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        for (int minor = -1; minor <= NEWEST_MINOR && !library; minor++) {
            char name[32];
            (void)snprintf(name, sizeof name, minor < 0 ? "libpapi.so.%d" : "libpapi.so.%d.%d", major, minor);
            library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        }
    return library;
}

static bool start_any_version(int (*initialize)(int version))
{
    for (int major = OLDEST_MAJOR; major <= NEWEST_MAJOR; major++)
        for (int minor = 0; minor <= NEWEST_MINOR; minor++)
            if (initialize(major << 24 | minor << 16) > 0)
                return true;
    return false;
}

bool papi_is_installed(void)
{
    void *library = papi.was_tried ? NULL : open_any_version();
    int (*initialize)(int) = library ? dlsym(library, "PAPI_library_init") : NULL;
    papi.was_tried = true;
    if (initialize && start_any_version(initialize))
        papi.describe = dlsym(library, "PAPI_get_event_info");
    return papi.describe;
}

// The weight of each term, and last a constant.
struct linear {
    long of[PRESET_MAX_TERMS + 1];
};

static bool is_constant(const struct linear *form)
{
    return memcmp(form->of, (long[PRESET_MAX_TERMS]){0}, sizeof(long[PRESET_MAX_TERMS])) == 0;
}

static bool combine(struct linear *left, struct linear right, char operation)
{
    if (operation == '*' && is_constant(left)) {
        struct linear constant = *left;
        *left = right;
        right = constant;
    }
    for (size_t i = 0; i <= PRESET_MAX_TERMS; i++)
        left->of[i] = operation == '*'   ? left->of[i] * right.of[PRESET_MAX_TERMS]
                      : operation == '+' ? left->of[i] + right.of[i]
                                         : left->of[i] - right.of[i];
    return operation != '*' || is_constant(&right);
}

bool papi_postfix_weights(const char *postfix, long weights[PRESET_MAX_TERMS])
{
    struct linear stack[2 * PRESET_MAX_TERMS];
    size_t depth = 0;
    for (const char *at = postfix; *at; at += *at == '|') {
        if (strchr("+-*", *at)) {
            if (depth < 2 || !combine(&stack[depth - 2], stack[depth - 1], *at++))
                return false;
            depth--;
            continue;
        }
        bool is_term = *at == 'N';
        char *end;
        unsigned long number = strtoul(at + is_term, &end, 10);
        if (end == at + is_term || depth == COUNT_OF(stack) || (is_term && number >= PRESET_MAX_TERMS))
            return false;
        stack[depth] = (struct linear){0};
        stack[depth++].of[is_term ? number : PRESET_MAX_TERMS] = is_term ? 1 : (long)number;
        at = end;
    }
    if (depth != 1 || stack[0].of[PRESET_MAX_TERMS])
        return false;
    memcpy(weights, stack[0].of, sizeof(long[PRESET_MAX_TERMS]));
    return true;
}

static bool write_formula(const struct preset *preset, char *formula, size_t capacity)
{
    long weights[PRESET_MAX_TERMS];
    bool subtracts = strcmp(preset->derivation, "DERIVED_SUB") == 0;
    bool adds =
        strcmp(preset->derivation, "DERIVED_ADD") == 0 || strcmp(preset->derivation, "NOT_DERIVED") == 0;
    for (size_t i = 0; i < PRESET_MAX_TERMS; i++)
        weights[i] = subtracts && i ? -1 : 1;
    if (!adds && !subtracts && !papi_postfix_weights(preset->postfix, weights))
        return false;
    size_t size = 0;
    for (size_t i = 0; i < MIN(preset->term_count, PRESET_MAX_TERMS) && size < capacity; i++)
        size += (size_t)snprintf(formula + size, capacity - size, "%s%ld*%s", i ? "+" : "", weights[i],
                                 preset->terms[i]);
    return size && size < capacity;
}

static bool describe(unsigned index, struct preset *preset)
{
    return papi_is_installed() && papi.describe((int)(FIRST_PRESET + index), preset) == 0;
}

enum preset_answer papi_formula(const char *name, char *formula, size_t capacity)
{
    struct preset preset;
    for (unsigned i = 0; i < MOST_PRESETS; i++)
        if (describe(i, &preset) && strcmp(preset.name, name) == 0)
            return write_formula(&preset, formula, capacity) ? PRESET_FOUND : PRESET_NOT_HERE;
    return PRESET_UNKNOWN;
}

void papi_each_name(name_visitor *visit, void *context)
{
    struct preset preset;
    for (unsigned i = 0; i < MOST_PRESETS; i++)
        if (describe(i, &preset))
            visit(context, preset.name);
}
