// The line of the user's that asked for some work on a GPU.
#pragma once

#include "analysis/site.h"
#include "channel/gpu.h"

// It starts as all zeros but for the analysis, and is filled in when it is first asked.
struct gpu_sites {
    const struct analysis *analysis;
    struct site *by_stack;
    struct site backward; // the one line from which PyTorch's autograd was started; else all zeros
};

struct site gpu_site_of(struct gpu_sites *sites, uint32_t stack);
void gpu_sites_free(struct gpu_sites *sites);

// The caller frees it.
char *gpu_readable_name(const struct profile *profile, uint32_t symbol);

bool gpu_tally_is_selected(const struct analysis *analysis, const struct tally *tally);

// Its function is unknown, and not "[unknown]", if the stack is.
struct place gpu_place_of(const struct analysis *analysis, struct sheet *sheet, const struct site *site);

// Whether an allocation came from a framework's cache.
bool gpu_stack_has_cache(const struct profile *profile, uint32_t stack);
