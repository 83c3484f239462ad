#include "record/collect/counts/line_counts.h"

#include "core/alloc.h"
#include "profile/ownership.h"
#include "record/collect/counts/gcov.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/symbols/source/source_path.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FUNCTION_LINES = 5000 };

// A file on its way from one process.
struct transfer {
    uint64_t image;
    struct buffer pieces[COVERAGE_END];
};

struct placed_object {
    uint64_t path; // string
    size_t index;
};

struct line_counts {
    struct table transfers, places;
    VEC(struct covered_object) objects;
    struct error *trouble; // the first; some counts would then be too low, so none is written
    enum { COUNTS_GATHERED, COUNTS_WITH_WORKER, COUNTS_HAVE_DOCUMENTS } stage;
    json_t *documents;
};

static struct error *add_update(struct line_counts *counts, struct profile *profile,
                                const struct buffer *pieces)
{
    const struct buffer *old = &pieces[COVERAGE_BEFORE], *new = &pieces[COVERAGE_AFTER];
    AUTO(gcda_free) struct gcda before = {0}, added = {0};
    struct error *err = gcda_parse(new->bytes, new->size, &added);
    if (err)
        return err;
    // Each update at least counts one more run.
    if (old->size == new->size && memcmp(old->bytes, new->bytes, old->size) == 0)
        return error_new("the program could not add to it; remove it");
    AUTO(error_free) struct error *was_no_gcda = gcda_parse(old->bytes, old->size, &before);
    if (!was_no_gcda && gcda_is_of_same_code(&added, &before))
        gcda_add(&added, &before, -1);

    bool is_new;
    const char *path = pieces[COVERAGE_PATH].bytes;
    struct placed_object *place =
        table_upsert(&counts->places, &(uint64_t){profile_intern(profile, path)}, &is_new);
    if (is_new) {
        place->index = VEC_PUSH(&counts->objects, ((struct covered_object){text_copy(path), added}));
        added = (struct gcda){0};
        return NULL;
    }
    struct gcda *sum = &counts->objects.items[place->index].sum;
    if (!gcda_is_of_same_code(sum, &added))
        return error_new("the job ran two different builds that both write it");
    gcda_add(sum, &added, 1);
    return NULL;
}

static void transfer_clear(struct transfer *transfer)
{
    for (size_t i = 0; i < COUNT_OF(transfer->pieces); i++)
        buffer_free(&transfer->pieces[i]);
}

void line_counts_on_record(struct live_process *process, const struct record *record)
{
    struct job *job = process->job;
    if (!job->line_counts) {
        job->line_counts = alloc_zeroed(1, sizeof *job->line_counts);
        *job->line_counts =
            (struct line_counts){TABLE_OF(struct transfer, pieces), TABLE_OF(struct placed_object, index)};
    }
    struct line_counts *counts = job->line_counts;
    const struct coverage_record *piece = (const struct coverage_record *)record;
    struct transfer *transfer = table_upsert(&counts->transfers, &(uint64_t){process->image}, NULL);
    if (piece->piece == COVERAGE_PATH)
        transfer_clear(transfer);
    if (piece->piece < COVERAGE_END) {
        buffer_append(&transfer->pieces[piece->piece], piece->bytes, record->size - sizeof *piece);
        return;
    }
    const char *path = transfer->pieces[COVERAGE_PATH].bytes;
    if (path && strlen(path) > strlen(".gcda") && !counts->trouble) {
        struct error *err = add_update(counts, job->recording.profile, transfer->pieces);
        counts->trouble = err ? error_wrap(err, "%s", path) : NULL;
    }
    transfer_clear(transfer);
}

// The samples' file of this path, if there is one: its flags may differ from those that we would give it.
static uint32_t file_of(const struct binaries *binaries, const char *path, uint64_t compiled_ns)
{
    static const uint32_t flags[] = {0, FILE_MISSING, FILE_NEWER};
    const struct table *files = &binaries->profile->tables[ROW_FILE];
    uint32_t string = profile_intern(binaries->profile, path);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const struct file *file = table_find(files, &(struct file){string, flags[i]});
        if (file)
            return table_index(files, file);
    }
    return sources_file(binaries->sources, path, compiled_ns);
}

static uint64_t number_at(const json_t *object, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

// A function that ran may have been too quick for any sample, and so have no text yet.
static void write_function_text(struct recording *recording, uint32_t file, const json_t *function)
{
    uint32_t first = (uint32_t)number_at(function, "start_line");
    uint64_t end = MIN(number_at(function, "end_line") + 1, (uint64_t)first + MOST_FUNCTION_LINES);
    AUTO(buffer_free) struct buffer text = {0};
    struct source line;
    for (uint32_t number = first; number < end; number++) {
        uint32_t frame = profile_define(recording->profile, ROW_FRAME, &(struct frame){0, file, number});
        if (!sources_excerpt(recording->binaries->sources, frame, &line))
            break;
        buffer_text(&text, profile_string(recording->profile, line.text));
    }
    struct source whole = {file, first, profile_intern_bytes(recording->profile, text.bytes, text.size)};
    if (whole.text)
        recording_write_excerpt(recording, &whole);
}

// A line is listed once for each instance of a template and each object that has it. Readers add them up.
static void write_file(struct job *job, const json_t *counted, const char *folder, uint64_t compiled_ns)
{
    const struct profile *profile = job->recording.profile;
    uint32_t own = profile_rank(profile, job->recording.rank)->own_directories;
    AUTO(text_free)
    char *path =
        source_path_join(folder ?: "", "", json_string_value(json_object_get(counted, "file")) ?: "");
    uint32_t file = file_of(job->recording.binaries, path, compiled_ns);
    bool is_own = path_is_own(path, profile_string(profile, own), profile_string_size(profile, own));
    size_t i;
    const json_t *item;
    json_array_foreach(json_object_get(counted, "lines"), i, item)
    {
        struct line_count row = {number_at(item, "count"), job->recording.rank, file,
                                 (uint32_t)number_at(item, "line_number")};
        if (row.count || is_own)
            recording_write(&job->recording, ROW_LINE_COUNT, &row);
    }
    json_array_foreach(json_object_get(counted, "functions"), i, item)
    {
        if (is_own && job->recording.saves_source && number_at(item, "execution_count"))
            write_function_text(&job->recording, file, item);
    }
}

static void run_gcov(void *argument)
{
    struct job *job = argument;
    struct line_counts *counts = job->line_counts;
    worker_unlock(NULL);
    counts->trouble = gcov_run(counts->objects.items, counts->objects.count, &counts->documents);
    worker_lock();
    counts->stage = COUNTS_HAVE_DOCUMENTS;
    job->recording.open_tasks--;
}

static void free_counts(struct line_counts **pointer)
{
    struct line_counts *counts = *pointer;
    TABLE_EACH (struct transfer, transfer, &counts->transfers)
        transfer_clear(transfer);
    VEC_EACH (object, &counts->objects) {
        free(object->path);
        gcda_free(&object->sum);
    }
    table_free(&counts->transfers);
    table_free(&counts->places);
    vec_free(&counts->objects);
    error_free(&counts->trouble);
    json_decref(counts->documents);
    free(counts);
    *pointer = NULL;
}

static void write_counts(void *argument)
{
    struct job *job = argument;
    const struct line_counts *counts = job->line_counts;
    for (size_t i = 0; i < counts->objects.count; i++) {
        const json_t *document = json_array_get(counts->documents, i), *file;
        size_t j;
        json_array_foreach(json_object_get(document, "files"), j, file)
            write_file(job, file, json_string_value(json_object_get(document, "current_working_directory")),
                       counts->objects.items[i].compiled_ns);
    }
    free_counts(&job->line_counts);
    job->recording.open_tasks--;
}

void line_counts_advance(struct job *job, struct worker *gcov_worker)
{
    for (struct line_counts *counts; (counts = job->line_counts) && counts->stage != COUNTS_WITH_WORKER;) {
        if (counts->trouble)
            recording_note(&job->recording, "Counts of lines", counts->trouble->message, NULL, 0);
        if (counts->trouble || !counts->objects.count ||
            job->channel.channel.header->notes[NOTE_COVERAGE_LOST].count) {
            free_counts(&job->line_counts);
            return;
        }
        bool has_documents = counts->stage == COUNTS_HAVE_DOCUMENTS;
        counts->stage = COUNTS_WITH_WORKER;
        job->recording.open_tasks++;
        worker_add(has_documents ? &job->recording.binaries->worker : gcov_worker,
                   has_documents ? write_counts : run_gcov, job);
    }
}
