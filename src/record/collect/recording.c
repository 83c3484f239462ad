#include "record/collect/recording.h"

#include "base/clock.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "profile/schema.h"

#include <string.h>

enum {
    LEAST_SLICE_US = 100000,
    MOST_SLICE_US = 30000000,
    SLICES_PER_DOUBLING = 100,
    SLICE_SLACK_US = 25000, // polls are not on the dot
    SAVE_INTERVAL_US = 750000,
};

// A long run has far more samples than any figure needs. Past this, each slice keeps a fair draw of its rows.
enum { THINNED_AFTER_US = 300000000, THINNED_ROWS = 400 };

void recording_open(struct recording *recording, struct profile *profile, struct sources *sources,
                    const struct rank *rank, const char *output, const char *program,
                    const struct arrival *arrival)
{
    *recording = (struct recording){.profile = profile,
                                    .sources = sources,
                                    .writer = writer_new(profile),
                                    .rank = profile_define(profile, ROW_RANK, rank),
                                    .seed = rank->start_epoch_us,
                                    .samples = TABLE_OF(struct sample, count),
                                    .excerpts = SET_OF(struct source)};
    store_open(&recording->store, output, program, rank->number, rank->launcher ? rank->launch_id : 0,
               arrival);
    writer_define(recording->writer, ROW_RANK, recording->rank);
    recording_save(recording, 0);
}

void recording_close(struct recording *recording)
{
    writer_free(&recording->writer);
    store_close(&recording->store);
    table_free(&recording->samples);
    table_free(&recording->excerpts);
    buffer_free(&recording->bytes);
}

void recording_add_sample(struct recording *recording, const struct sample *sample)
{
    struct sample key = *sample;
    key.time_us = 0;
    struct sample *sum = table_upsert(&recording->samples, &key, NULL);
    sum->count += sample->count;
    sum->weight += sample->weight;
}

void recording_write_excerpt(struct recording *recording, const struct source *excerpt)
{
    if (table_insert(&recording->excerpts, excerpt))
        writer_add(recording->writer, ROW_SOURCE, excerpt);
}

static void write_source(struct recording *recording, uint32_t stack)
{
    for (; stack && !writer_has(recording->writer, ROW_STACK, stack);
         stack = profile_stack(recording->profile, stack)->parent) {
        uint32_t frame = profile_stack(recording->profile, stack)->frame;
        struct source excerpt;
        if (writer_define(recording->writer, ROW_FRAME, frame) &&
            sources_excerpt(recording->sources, frame, &excerpt))
            recording_write_excerpt(recording, &excerpt);
    }
}

void recording_write(struct recording *recording, enum row_kind kind, const void *row)
{
    const struct schema *schema = &schemas[kind];
    for (uint32_t i = 0; i < schema->column_count && recording->sources; i++)
        if (schema->columns[i].refers_to == ROW_STACK)
            write_source(recording, (uint32_t)column_get(&schema->columns[i], row));
    if (kind == ROW_COUNT && recording->sources)
        write_source(recording, profile_tally(recording->profile, ((const struct count *)row)->tally)->stack);
    writer_add(recording->writer, kind, row);
}

void recording_note(struct recording *recording, const char *what, const char *why, const char *remedy,
                    uint64_t lost_samples)
{
    struct profile *profile = recording->profile;
    struct note note = {lost_samples, recording->rank, profile_intern(profile, what),
                        profile_intern(profile, why), profile_intern(profile, remedy)};
    recording_write(recording, ROW_NOTE, &note);
}

uint64_t recording_slice_us(uint64_t start_us)
{
    return MIN(MAX(start_us / SLICES_PER_DOUBLING, LEAST_SLICE_US), MOST_SLICE_US);
}

bool recording_slice_is_due(const struct recording *recording, uint64_t now_us)
{
    uint64_t start_us = recording->slice_start_us;
    return now_us + SLICE_SLACK_US >= start_us + recording_slice_us(start_us);
}

static bool is_cpu_time(const struct sample *sample)
{
    return sample->state == STATE_RUNNING && !sample->event;
}

// The weight that lighter rows are rounded to, up or down; 0 to keep all.
static uint64_t thinning_unit(const struct recording *recording)
{
    uint64_t rows = 0, weight = 0;
    TABLE_EACH (const struct sample, sample, &recording->samples) {
        rows += is_cpu_time(sample);
        weight += is_cpu_time(sample) ? sample->weight : 0;
    }
    return recording->slice_start_us >= THINNED_AFTER_US && rows > THINNED_ROWS ? weight / THINNED_ROWS : 0;
}

static int by_thread_and_stack(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->stack != b->stack ? COMPARE(a->stack, b->stack)
                                  : memcmp(a, b, sizeof *a);
}

// Light rows are laid end to end, from a random start, and one is kept each time a unit fills. So each is
// kept in proportion to its weight, and each thread's total stays within one unit.
void recording_end_slice(struct recording *recording, uint64_t now_us)
{
    uint64_t unit = thinning_unit(recording);
    uint64_t filled = unit ? hash_mix(recording->seed, now_us) % unit : 0;
    vec_sort(recording->samples.rows, recording->samples.count, sizeof(struct sample), by_thread_and_stack);
    TABLE_EACH (struct sample, sample, &recording->samples) {
        sample->time_us = now_us;
        if (is_cpu_time(sample) && sample->weight < unit) {
            filled += sample->weight;
            if (filled < unit)
                continue;
            filled -= unit;
            sample->weight = unit;
            sample->count = 1;
        }
        recording_write(recording, ROW_SAMPLE, sample);
    }
    table_clear(&recording->samples);
    recording->slice_start_us = now_us;
}

bool recording_save_is_due(const struct recording *recording, uint64_t now_us)
{
    return since(recording->saved_us, now_us) >= SAVE_INTERVAL_US;
}

void recording_save(struct recording *recording, uint64_t now_us)
{
    recording->saved_us = now_us;
    for (;;) {
        buffer_truncate(&recording->bytes, 0);
        writer_take(recording->writer, &recording->bytes);
        if (recording->bytes.size)
            store_append(&recording->store, recording->bytes.bytes, recording->bytes.size);
        if (!recording->store.trouble)
            return;
        AUTO(text_free) char *trouble = recording->store.trouble;
        recording->store.trouble = NULL;
        recording_note(recording,
                       recording->store.folder ? "The profile was saved elsewhere"
                                               : "The profile is not saved",
                       trouble, NULL, 0);
    }
}
