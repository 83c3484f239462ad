// One rank's file while it is being written: it adds samples up by time slice, and saves the source of the
// code that they are in. It knows nothing of processes or clocks, so it can be driven through any length of
// run.
#pragma once

#include "profile/folder/store.h"
#include "profile/write.h"
#include "record/symbols/source/sources.h"

struct recording {
    struct profile *profile;
    struct sources *sources; // null to save no source
    struct writer *writer;
    struct store store;
    uint32_t rank;
    uint64_t slice_start_us, saved_us;
    uint64_t seed;
    struct table samples;  // of this slice
    struct table excerpts; // that are written
    struct buffer bytes;
};

// Creates the file, with the rank's row in it. The last three are as for store_open.
void recording_open(struct recording *recording, struct profile *profile, struct sources *sources,
                    const struct rank *rank, const char *output, const char *program,
                    const struct arrival *arrival);
void recording_close(struct recording *recording);

// Adds to the present slice, whatever the sample's `time_us`.
void recording_add_sample(struct recording *recording, const struct sample *sample);

// Writes a fact, and the source of any stack in it.
void recording_write(struct recording *recording, enum row_kind kind, const void *row);

// Unless the file has it already.
void recording_write_excerpt(struct recording *recording, const struct source *excerpt);

// `remedy` may be null.
void recording_note(struct recording *recording, const char *what, const char *why, const char *remedy,
                    uint64_t lost_samples);

// Slices widen as the run goes on, so that its file grows slowly.
uint64_t recording_slice_us(uint64_t start_us);
bool recording_slice_is_due(const struct recording *recording, uint64_t now_us);
void recording_end_slice(struct recording *recording, uint64_t now_us);

// What is written is kept in memory until it is saved, which is due a little more often than each second.
bool recording_save_is_due(const struct recording *recording, uint64_t now_us);
void recording_save(struct recording *recording, uint64_t now_us);
