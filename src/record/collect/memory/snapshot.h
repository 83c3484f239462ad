// Who held memory at one moment, on its way to rows of the profile.
#pragma once

#include "record/collect/recording.h"

struct holder {
    uint32_t kind, stack, name; // as in struct holding; the stack may be provisional
    uint32_t padding;
};

struct held {
    struct holder holder;
    double resident_bytes, allocated_bytes;
    double variance; // of the resident bytes, where they come from a draw of blocks
};

// All zeros is an empty one.
struct snapshot {
    uint64_t time_us;
    struct table lines; // of struct held
};

void snapshot_free(struct snapshot *snapshot);
void snapshot_copy(struct snapshot *to, const struct snapshot *from);

void snapshot_add(struct snapshot *snapshot, struct holder holder, double resident_bytes,
                  double allocated_bytes);

void snapshot_add_variance(struct snapshot *snapshot, struct holder holder, double variance);

// Adds a process to its job. What processes can share counts as in the one that has most of it.
void snapshot_merge(struct snapshot *job, const struct snapshot *process);

// The resident bytes of the kinds whose bits are set.
double snapshot_bytes(const struct snapshot *snapshot, uint32_t kinds);

#define KIND_BIT(kind) (1U << (kind))
#define ALL_KINDS UINT32_MAX
#define KINDS_OF_BLOCKS (KIND_BIT(HOLDING_HEAP) | KIND_BIT(HOLDING_MAPPING))

// Makes it add up to `bytes`. What is missing is unexplained. What is too much comes first off the lines that
// were themselves found as a remainder, then off those whose draw was rough, and then off all.
void snapshot_fit(struct snapshot *snapshot, double bytes);

// The sum of the changes of all lines.
double snapshot_distance(const struct snapshot *a, const struct snapshot *b);

// `device` is as in struct holding.
void snapshot_write(const struct snapshot *snapshot, struct recording *recording, uint32_t device,
                    bool is_peak);
