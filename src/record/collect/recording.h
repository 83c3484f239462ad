// One rank's file while it is being written: it adds samples up by time slice, and saves the source of the
// code that they are in. It knows nothing of processes or clocks, so it can be driven through any length of
// run. It never waits for a disk: rows are held, in order, until their stacks have names.
#pragma once

#include "profile/write.h"
#include "record/collect/naming/binaries.h"
#include "record/collect/saver.h"

struct recording {
    struct profile *profile;
    struct binaries *binaries; // null if all stacks are rows of the profile, and have no source
    struct writer *writer;
    struct saver saver;
    uint32_t rank;
    bool saves_source, is_sealed_at_end, lacks_names;
    unsigned open_tasks; // of workers, that will write to it
    uint64_t slice_start_us, saved_us;
    uint64_t seed;
    struct table samples;  // of this slice
    struct table excerpts; // that are written
    struct buffer held;    // each row after its kind; ROW_NONE stands for a save
};

// Starts the file, with the rank's row in it. It takes over the store.
void recording_open(struct recording *recording, struct profile *profile, struct binaries *binaries,
                    const struct rank *rank, struct saver_workers *workers, const struct store *store);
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

// What is written is kept in memory until it is saved. That is due if at the next chance, `next_us`, the last
// save would be nearly a second old.
bool recording_save_is_due(const struct recording *recording, uint64_t next_us);
void recording_save(struct recording *recording, uint64_t now_us);

// Writes the held rows whose stacks have names by now; or all of them, with a note, if it `gives_up_names`.
void recording_release(struct recording *recording, bool gives_up_names);

// Writes the last row. No row may be held.
void recording_end(struct recording *recording, const struct end *end);

// As saver_advance, and notes any trouble in the file.
bool recording_advance(struct recording *recording, bool is_overdue);
