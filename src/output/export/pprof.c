// profile.proto, gzipped. Each id is the profile's own plus 1, since none may be 0.
#include "analysis/memory/lines.h"
#include "analysis/place.h"
#include "analysis/site.h"
#include "analysis/tracks.h"
#include "base/clock.h"
#include "core/alloc.h"
#include "output/export/export.h"
#include "output/export/words.h"
#include "output/report/glyphs.h"

#include <zlib.h>

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, CHUNK_BYTES = 1 << 16, GZIP_WINDOW = 15 + 16, GZIP_MEMORY_LEVEL = 8 };

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINED
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { SYMBOL_ID = 1, SYMBOL_NAME, SYMBOL_FILE = 4, SYMBOL_START_LINE };

struct encoder {
    const struct analysis *analysis;
    struct profile *strings; // used as a set, whose ids are those of the string table
    struct buffer out, message, inner;
    z_stream gzip;
    FILE *file;
};

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_uleb(out, field << 3 | WIRE_NUMBER);
    buffer_uleb(out, value);
}

// Leaves `content` empty.
static void put_bytes(struct buffer *out, unsigned field, struct buffer *content)
{
    buffer_uleb(out, field << 3 | WIRE_BYTES);
    buffer_uleb(out, content->size);
    buffer_append(out, content->bytes, content->size);
    content->size = 0;
}

static void compress_output(struct encoder *encoder, int flush)
{
    unsigned char chunk[CHUNK_BYTES];
    encoder->gzip.next_in = (unsigned char *)encoder->out.bytes;
    encoder->gzip.avail_in = (unsigned)encoder->out.size;
    do {
        encoder->gzip.next_out = chunk;
        encoder->gzip.avail_out = sizeof chunk;
        deflate(&encoder->gzip, flush);
        (void)fwrite(chunk, 1, sizeof chunk - encoder->gzip.avail_out, encoder->file);
    } while (!encoder->gzip.avail_out);
    encoder->out.size = 0;
}

static void end_message(struct encoder *encoder, unsigned field)
{
    put_bytes(&encoder->out, field, &encoder->message);
    if (encoder->out.size >= CHUNK_BYTES)
        compress_output(encoder, Z_NO_FLUSH);
}

static void put_text(struct encoder *encoder, struct buffer *out, unsigned field, const char *text)
{
    put_number(out, field, profile_intern(encoder->strings, text));
}

static void put_type(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
    put_text(encoder, &encoder->message, TYPE_NAME, name);
    put_text(encoder, &encoder->message, TYPE_UNIT, unit);
    end_message(encoder, field);
}

static void put_label(struct encoder *encoder, struct buffer *out, const char *key, const char *text)
{
    put_text(encoder, &encoder->inner, LABEL_KEY, key);
    put_text(encoder, &encoder->inner, LABEL_TEXT, text);
    put_bytes(out, SAMPLE_LABEL, &encoder->inner);
}

static struct phrases label_threads(struct encoder *encoder)
{
    const struct profile *profile = encoder->analysis->profile;
    struct phrases labels = {0};
    for (uint32_t id = 0; id < profile_count(profile, ROW_THREAD); id++) {
        AUTO(buffer_free) struct buffer title = {0}, rank = {0};
        append_thread_title(&title, encoder->analysis, id);
        put_label(encoder, &labels.text, "thread", title.bytes);
        append_number(&rank, profile_rank(profile, rank_of_thread(profile, id))->number);
        if (encoder->analysis->job.rank_count > 1)
            put_label(encoder, &labels.text, "rank", rank.bytes);
        phrases_end(&labels);
    }
    return labels;
}

static struct phrases number_locations(const struct profile *profile)
{
    struct phrases locations = {0};
    for (uint32_t id = 0; id < profile_count(profile, ROW_FRAME); id++) {
        buffer_uleb(&locations.text, id + 1);
        phrases_end(&locations);
    }
    return locations;
}

// The last type is the one shown at first, here and below.
static void put_times(struct encoder *encoder)
{
    const struct profile *profile = encoder->analysis->profile;
    put_type(encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
    put_type(encoder, PROFILE_SAMPLE_TYPE, "wait", "nanoseconds");
    put_type(encoder, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
    put_type(encoder, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    put_number(&encoder->out, PROFILE_PERIOD, encoder->analysis->job.first_rank->period_us * NS_PER_US);
    AUTO(phrases_free) struct phrases locations = number_locations(profile), threads = label_threads(encoder);
    AUTO(table_free) struct table burdens = burdens_add_up(encoder->analysis);
    TABLE_EACH (const struct burden, burden, &burdens) {
        bool is_running = burden->state == STATE_RUNNING;
        append_stack(&encoder->inner, profile, &locations, burden->stack, false);
        put_bytes(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);
        buffer_uleb(&encoder->inner, burden->count);
        buffer_uleb(&encoder->inner, is_running ? 0 : burden->weight_us * NS_PER_US);
        buffer_uleb(&encoder->inner, is_running ? burden->weight_us * NS_PER_US : 0);
        put_bytes(&encoder->message, SAMPLE_VALUES, &encoder->inner);
        append_phrase(&encoder->message, &threads, burden->thread);
        if (!is_running)
            put_label(encoder, &encoder->message, "state", state_name(burden->state));
        if (burden->region)
            put_label(encoder, &encoder->message, "region",
                      profile_string(profile, profile_region(profile, burden->region)->name));
        end_message(encoder, PROFILE_SAMPLE);
    }
}

// A row with no stack gets a location and a function of its own, with an id past those of the frames.
static void put_holder(struct encoder *encoder, uint64_t id, const char *name)
{
    put_number(&encoder->message, SYMBOL_ID, id);
    put_text(encoder, &encoder->message, SYMBOL_NAME, name);
    end_message(encoder, PROFILE_FUNCTION);
    put_number(&encoder->message, LOCATION_ID, id);
    put_number(&encoder->message, LOCATION_MAPPING, 1);
    put_number(&encoder->inner, LINE_FUNCTION, id);
    put_bytes(&encoder->message, LOCATION_LINE, &encoder->inner);
    end_message(encoder, PROFILE_LOCATION);
}

// The types have the names of Go's heap profiles, so that pprof's -inuse_space and -alloc_space work.
static void put_memory(struct encoder *encoder)
{
    const struct profile *profile = encoder->analysis->profile;
    put_type(encoder, PROFILE_SAMPLE_TYPE, "alloc_space", "bytes");
    put_type(encoder, PROFILE_SAMPLE_TYPE, "inuse_space", "bytes");
    put_type(encoder, PROFILE_PERIOD_TYPE, "space", "bytes");
    AUTO(phrases_free) struct phrases locations = number_locations(profile);
    AUTO(sheet_free) struct sheet stacks = memory_stacks_table.build(encoder->analysis);
    uint64_t last_id = profile_count(profile, ROW_FRAME);
    SHEET_EACH (memory_row, row, &stacks) {
        if (row->key.stack) {
            append_stack(&encoder->inner, profile, &locations, row->key.stack, false);
        } else {
            put_holder(encoder, ++last_id, row->what);
            buffer_uleb(&encoder->inner, last_id);
        }
        put_bytes(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);
        buffer_uleb(&encoder->inner, (uint64_t)fmin(fmax(row->allocated_bytes, 0), 0x1p62));
        buffer_uleb(&encoder->inner, (uint64_t)fmin(row->resident_bytes, 0x1p62));
        put_bytes(&encoder->message, SAMPLE_VALUES, &encoder->inner);
        put_label(encoder, &encoder->message, "kind", row->kind);
        end_message(encoder, PROFILE_SAMPLE);
    }
}

// The program must come first. A mapping that claims to have names keeps pprof from looking for its file.
static void put_mappings(struct encoder *encoder, bool wants_programs)
{
    const struct profile *profile = encoder->analysis->profile;
    for (uint32_t id = 0; id < profile_count(profile, ROW_MODULE); id++) {
        const struct module *module = profile_module(profile, id);
        if (!(module->flags & MODULE_PROGRAM) == wants_programs)
            continue;
        put_number(&encoder->message, MAPPING_ID, id + 1);
        put_text(encoder, &encoder->message, MAPPING_FILE, profile_string(profile, module->path));
        put_text(encoder, &encoder->message, MAPPING_BUILD_ID, profile_string(profile, module->build_id));
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
            put_number(&encoder->message, field, true);
        end_message(encoder, PROFILE_MAPPING);
    }
}

// pprof takes a line's file from its function, so one whose lines are in several files is several.
static void put_locations(struct encoder *encoder)
{
    const struct profile *profile = encoder->analysis->profile;
    AUTO(table_free) struct table symbols = TABLE_OF(struct frame, line);
    for (uint32_t id = 0; id < profile_count(profile, ROW_FRAME); id++) {
        const struct frame *frame = profile_frame(profile, id);
        const struct function *function = profile_function(profile, frame->function);
        bool is_new;
        uint32_t symbol = table_index(&symbols, table_upsert(&symbols, frame, &is_new)) + 1;
        if (is_new) {
            put_number(&encoder->message, SYMBOL_ID, symbol);
            put_text(encoder, &encoder->message, SYMBOL_NAME, function_name(profile, frame->function));
            put_text(encoder, &encoder->message, SYMBOL_FILE, cell_file(profile, frame->file).text);
            put_number(&encoder->message, SYMBOL_START_LINE,
                       function->file == frame->file ? function->line : 0);
            end_message(encoder, PROFILE_FUNCTION);
        }
        put_number(&encoder->message, LOCATION_ID, id + 1);
        put_number(&encoder->message, LOCATION_MAPPING, function->module + 1);
        put_number(&encoder->inner, LINE_FUNCTION, symbol);
        put_number(&encoder->inner, LINE_NUMBER, frame->line);
        put_bytes(&encoder->message, LOCATION_LINE, &encoder->inner);
        end_message(encoder, PROFILE_LOCATION);
    }
}

static void *allocate(__attribute__((unused)) void *context, unsigned count, unsigned size)
{
    return alloc_zeroed(count, size);
}

static void encode(struct page *page, const struct analysis *analysis, void (*put_samples)(struct encoder *))
{
    AUTO(profile_free) struct profile *strings = profile_new();
    struct encoder encoder = {analysis, strings, .gzip.zalloc = allocate, .file = page->out};
    deflateInit2(&encoder.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    put_number(&encoder.out, PROFILE_TIME, analysis->job.first_rank->start_epoch_us * NS_PER_US);
    put_number(&encoder.out, PROFILE_DURATION,
               (uint64_t)fmin(fmax(analysis->job.wall_us, 0) * NS_PER_US, 0x1p62));
    put_samples(&encoder);
    put_mappings(&encoder, true);
    put_mappings(&encoder, false);
    put_locations(&encoder);
    for (uint32_t id = 0; id < profile_count(strings, ROW_STRING); id++) {
        glyphs_append(&encoder.message, profile_string(strings, id));
        end_message(&encoder, PROFILE_STRING);
    }
    compress_output(&encoder, Z_FINISH);
    deflateEnd(&encoder.gzip);
    buffer_free(&encoder.out);
    buffer_free(&encoder.message);
    buffer_free(&encoder.inner);
}

void export_pprof(struct page *page, const struct analysis *analysis)
{
    encode(page, analysis, put_times);
}

void export_pprof_heap(struct page *page, const struct analysis *analysis)
{
    encode(page, analysis, put_memory);
}
