// The hashes of the paths that a rank has used, to count each once. A million take about 13 MB.
#pragma once

#include <stddef.h>
#include <stdint.h>

// It starts as all zeros. It grows a part at a time, so that it never holds much twice.
struct path_set {
    struct path_set_part {
        uint64_t *hashes;
        size_t count, capacity;
    } parts[64];
    size_t count;
};

// For how many new paths it stands: 0 or 1. Past four million it keeps only a draw, each of which stands for
// more.
uint64_t path_set_add(struct path_set *set, uint64_t hash);
void path_set_free(struct path_set *set);
