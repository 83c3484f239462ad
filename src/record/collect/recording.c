#include "record/collect/recording.h"

#include "base/clock.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "profile/format.h"
#include "profile/schema.h"
#include "record/collect/naming/stacks.h"

#include <string.h>

enum {
    LEAST_SLICE_US = 100000,
    MOST_SLICE_US = 30000000,
    SLICES_PER_DOUBLING = 100,
    SLICE_SLACK_US = 50000, // polls are irregular
    SAVE_INTERVAL_US = 900000,
};

// A long run has far more samples than any figure needs. Past this, each slice keeps a fair draw of its rows.
enum { THINNED_AFTER_US = 300000000, THINNED_ROWS = 400 };

void recording_open(struct recording *recording, struct profile *profile, struct binaries *binaries,
                    const struct rank *rank, struct saver_workers *workers, const struct store *store)
{
    *recording = (struct recording){.profile = profile,
                                    .binaries = binaries,
                                    .writer = writer_new(profile),
                                    .rank = profile_define(profile, ROW_RANK, rank),
                                    .is_sealed_at_end = store->launch_id != 0,
                                    .seed = rank->start_epoch_us,
                                    .samples = TABLE_OF(struct sample, count),
                                    .excerpts = SET_OF(struct source)};
    saver_open(&recording->saver, workers, store);
    writer_define(recording->writer, ROW_RANK, recording->rank);
    recording_save(recording, 0);
}

void recording_close(struct recording *recording)
{
    writer_free(&recording->writer);
    saver_close(&recording->saver);
    table_free(&recording->samples);
    table_free(&recording->excerpts);
    buffer_free(&recording->held);
}

static void add_up(struct table *samples, const struct sample *sample)
{
    struct sample *sum = table_upsert(samples, sample, NULL);
    sum->count += sample->count;
    sum->weight += sample->weight;
    sum->variance_ms2 += sample->variance_ms2;
}

void recording_add_sample(struct recording *recording, const struct sample *sample)
{
    struct sample key = *sample;
    key.time_us = 0;
    add_up(&recording->samples, &key);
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
        const struct source *excerpt = writer_define(recording->writer, ROW_FRAME, frame)
                                           ? binaries_excerpt(recording->binaries, frame)
                                           : NULL;
        if (excerpt)
            recording_write_excerpt(recording, excerpt);
    }
}

// The stack that a column leads to, or 0.
static uint32_t stack_in(const struct recording *recording, const struct column *column, const void *row)
{
    if (column->refers_to == ROW_TALLY)
        return profile_tally(recording->profile, (uint32_t)column_get(column, row))->stack;
    return column->refers_to == ROW_STACK ? (uint32_t)column_get(column, row) : 0;
}

static bool awaits_names(const struct recording *recording, enum row_kind kind, const void *row)
{
    for (uint32_t i = 0; i < schemas[kind].column_count; i++)
        if (stacks_is_pending(recording->binaries, stack_in(recording, &schemas[kind].columns[i], row)))
            return true;
    return false;
}

// Puts rows of the profile in the place of provisional stacks, and writes their source.
static void settle_stacks(struct recording *recording, enum row_kind kind, void *row)
{
    for (uint32_t i = 0; i < schemas[kind].column_count; i++) {
        const struct column *column = &schemas[kind].columns[i];
        uint32_t given = stack_in(recording, column, row), stack = stacks_row(recording->binaries, given);
        if (stack != given && column->refers_to == ROW_TALLY) {
            struct tally tally = *profile_tally(recording->profile, (uint32_t)column_get(column, row));
            tally.stack = stack;
            column_set(column, row, profile_define(recording->profile, ROW_TALLY, &tally));
        } else if (stack != given) {
            column_set(column, row, stack);
        }
        if (recording->saves_source)
            write_source(recording, stack);
    }
}

void recording_write(struct recording *recording, enum row_kind kind, const void *row)
{
    buffer_append(&recording->held, &(uint8_t){kind}, 1);
    buffer_append(&recording->held, row, schemas[kind].row_size);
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
    return a->time_us != b->time_us ? COMPARE(a->time_us, b->time_us)
           : a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->stack != b->stack   ? COMPARE(a->stack, b->stack)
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
            sample->variance_ms2 = sample->variance_ms2 * unit / MAX(sample->weight, 1);
            sample->weight = unit;
            sample->count = 1;
        }
        recording_write(recording, ROW_SAMPLE, sample);
    }
    table_clear(&recording->samples);
    recording->slice_start_us = now_us;
}

bool recording_save_is_due(const struct recording *recording, uint64_t next_us)
{
    return since(recording->saved_us, next_us) >= SAVE_INTERVAL_US;
}

static void write_samples(struct recording *recording, struct table *samples)
{
    vec_sort(samples->rows, samples->count, sizeof(struct sample), by_thread_and_stack);
    TABLE_EACH (const struct sample, sample, samples)
        writer_add(recording->writer, ROW_SAMPLE, sample);
    table_clear(samples);
}

static void pass_to_saver(struct recording *recording)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    writer_take(recording->writer, &bytes);
    if (recording->saver.is_ending && recording->is_sealed_at_end)
        buffer_append(&bytes, FORMAT_SEAL, FORMAT_SEAL_BYTES);
    saver_append(&recording->saver, bytes.bytes, bytes.size);
}

// Provisional stacks differ by address, so a slice's samples are added up again once they have their lines.
static void release_rows(struct recording *recording, bool gives_up_names)
{
    AUTO(table_free) struct table samples = TABLE_OF(struct sample, count);
    struct buffer *held = &recording->held;
    size_t done = 0;
    while (done < held->size) {
        enum row_kind kind = (uint8_t)held->bytes[done];
        uint64_t row[SCHEMA_MAX_ROW_BYTES / sizeof(uint64_t)];
        memcpy(row, held->bytes + done + 1, schemas[kind].row_size);
        if (!gives_up_names && awaits_names(recording, kind, row))
            break;
        done += 1 + schemas[kind].row_size;
        settle_stacks(recording, kind, row);
        if (kind == ROW_SAMPLE) {
            add_up(&samples, (const struct sample *)row);
            continue;
        }
        write_samples(recording, &samples);
        if (kind == ROW_NONE)
            pass_to_saver(recording);
        else
            writer_add(recording->writer, kind, row);
    }
    write_samples(recording, &samples);
    if (done)
        memmove(held->bytes, held->bytes + done, held->size - done);
    buffer_truncate(held, held->size - done);
}

void recording_release(struct recording *recording, bool gives_up_names)
{
    release_rows(recording, false);
    if (!gives_up_names || !recording->held.size)
        return;
    if (!recording->lacks_names) {
        AUTO(text_free)
        char *why =
            text_format("%s could not be read in time", recording->binaries->worker.subject ?: "a file");
        recording_note(recording, "Some names and lines", why, NULL, 0);
    }
    recording->lacks_names = true;
    release_rows(recording, true);
}

void recording_save(struct recording *recording, uint64_t now_us)
{
    recording->saved_us = now_us;
    buffer_append(&recording->held, &(uint8_t){ROW_NONE}, 1);
    release_rows(recording, false);
}

void recording_end(struct recording *recording, const struct end *end)
{
    recording_write(recording, ROW_END, end);
    recording->saver.is_ending = true;
    recording_save(recording, end->wall_us);
}

bool recording_advance(struct recording *recording, bool is_overdue)
{
    struct saver *saver = &recording->saver;
    while (saver_advance(saver, is_overdue)) {
        if (!saver->trouble)
            return true;
        recording_note(recording,
                       saver->folder ? "The profile was saved elsewhere" : "The profile is not saved",
                       saver->trouble, NULL, 0);
        text_free(&saver->trouble);
        recording_save(recording, recording->saved_us);
    }
    return false;
}
