#include "hardware/counters/papi.h"

#include "base/compiler.h"
#include "hardware/counters/unseen_child.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// This code is in bin/sonde or in lib/libsonde.so.
static bool find_reader(char path[PATH_MAX])
{
    Dl_info unused;
    struct link_map *self;
    if (!dladdr1((void *)find_reader, &unused, (void **)&self, RTLD_DL_LINKMAP) ||
        !realpath(*self->l_name ? self->l_name : "/proc/self/exe", path))
        return false;
    char *slash = strrchr(path, '/');
    int room = (int)(path + PATH_MAX - slash);
    return snprintf(slash, (size_t)room, "/../lib/sonde/" PAPI_READER_FILE_NAME) < room;
}

static const struct papi_presets *run_reader(void)
{
    char path[PATH_MAX], number[16];
    int fd = find_reader(path) ? memfd_create(PAPI_READER_FILE_NAME, MFD_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    (void)snprintf(number, sizeof number, "%d", fd);
    unseen_child_run((char *[]){path, number, NULL}, fd);
    const size_t size = sizeof(struct papi_presets);
    void *answer =
        lseek(fd, 0, SEEK_END) == (off_t)size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    return answer == MAP_FAILED ? NULL : answer;
}

static struct {
    bool was_tried;
    const struct papi_presets *answer; // or null
} papi;

const struct problem_words *papi_trouble(void)
{
    static const struct problem_words
        absent = {"libpapi.so was not found", "load a PAPI module, or ask your administrator for one"},
        unknown = {"sonde does not know this version of PAPI", "load PAPI 5.0 to 7.2, or update sonde"},
        failed = {"PAPI failed to start", "see whether papi_avail runs; if it does, install sonde again"};
    if (!papi.was_tried)
        papi.answer = run_reader();
    papi.was_tried = true;
    switch (papi.answer ? papi.answer->outcome : PAPI_FAILED) {
    case PAPI_WAS_READ:
        return NULL;
    case PAPI_IS_ABSENT:
        return &absent;
    case PAPI_IS_UNKNOWN:
        return &unknown;
    default:
        return &failed;
    }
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
    for (size_t i = 0; i < preset->term_count && size < capacity; i++)
        size += (size_t)snprintf(formula + size, capacity - size, "%s%ld*%s", i ? "+" : "", weights[i],
                                 preset->terms[i]);
    return size && size < capacity;
}

// The first after `previous`, which may be null; null if there is none.
static const struct preset *next_preset(const struct preset *previous)
{
    if (papi_trouble())
        return NULL;
    const struct preset *first = papi.answer->presets;
    for (const struct preset *preset = previous ? previous + 1 : first; preset < first + MOST_PRESETS;
         preset++)
        if (*preset->name)
            return preset;
    return NULL;
}

enum preset_answer papi_formula(const char *name, char *formula, size_t capacity)
{
    for (const struct preset *preset = NULL; (preset = next_preset(preset));)
        if (strcmp(preset->name, name) == 0)
            return write_formula(preset, formula, capacity) ? PRESET_FOUND : PRESET_NOT_HERE;
    return PRESET_UNKNOWN;
}

size_t papi_count_formulas(void)
{
    size_t count = 0;
    for (const struct preset *preset = NULL; (preset = next_preset(preset));) {
        char formula[sizeof preset->terms];
        count += write_formula(preset, formula, sizeof formula);
    }
    return count;
}

void papi_each_name(name_visitor *visit, void *context)
{
    for (const struct preset *preset = NULL; (preset = next_preset(preset));)
        visit(context, preset->name);
}
