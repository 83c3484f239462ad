// Chrome's trace events, which Perfetto reads. Real pids collide between hosts, so the profile's ids stand
// in.
#include "analysis/levels.h"
#include "analysis/place.h"
#include "analysis/site.h"
#include "analysis/tracks.h"
#include "base/clock.h"
#include "core/alloc.h"
#include "output/export/export.h"
#include "output/export/words.h"
#include "output/report/json.h"

// Each thread has two tracks: its calls, and its regions. Those of the GPUs' streams come after them all.
enum { TRACKS_OF_A_THREAD = 2 };

// Perfetto looks a track up by its tid alone, and makes one for each pid, so theirs must not meet.
static uint32_t first_track(const struct profile *profile, uint32_t thread)
{
    return profile_count(profile, ROW_PROCESS) + thread * TRACKS_OF_A_THREAD;
}

typedef VEC(uint32_t) path;

// Slices that nest, on one track.
struct track {
    struct page *page;
    const struct phrases *names; // as JSON
    struct buffer address;       // the members that say which track this is
    path open, wanted;           // of names: the outermost first, and the innermost first
    uint64_t end_us;
};

static void put_name(struct page *page, const char *kind, uint32_t process, uint32_t track, const char *name)
{
    buffer_format(&page->text,
                  ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s_name\",\"args\":{\"name\":", process,
                  track, kind);
    json_put_string(page, name);
    buffer_text(&page->text, "}}");
}

static void put_event(struct track *track, const char *start, uint64_t time_us)
{
    buffer_text(&track->page->text, start);
    append_number(&track->page->text, time_us);
    buffer_append(&track->page->text, track->address.bytes, track->address.size);
}

static void close_slices(struct track *track, size_t kept)
{
    for (; track->open.count > kept; track->open.count--) {
        put_event(track, ",\n{\"ph\":\"E\",\"ts\":", track->end_us);
        buffer_text(&track->page->text, "}");
    }
}

// Shows the wanted path for as long as the stint, and keeps open what it shares with the one just before.
static void show_wanted(struct track *track, const struct stint *stint)
{
    size_t shared = 0, depth = track->wanted.count;
    while (stint->start_us == track->end_us && shared < MIN(track->open.count, depth) &&
           track->open.items[shared] == track->wanted.items[depth - 1 - shared])
        shared++;
    close_slices(track, shared);
    for (size_t left = depth - shared; left--;) {
        put_event(track, ",\n{\"ph\":\"B\",\"ts\":", stint->start_us);
        append_phrase(&track->page->text, track->names, track->wanted.items[left]);
        VEC_PUSH(&track->open, track->wanted.items[left]);
    }
    track->wanted.count = 0;
    track->end_us = stint->start_us + stint->length_us;
    page_flush_if_full(track->page);
}

static void start_track(struct track *track, const struct analysis *analysis, uint32_t thread,
                        bool is_of_regions)
{
    uint32_t process = profile_thread(analysis->profile, thread)->process,
             id = first_track(analysis->profile, thread) + is_of_regions;
    AUTO(buffer_free) struct buffer title = {0};
    append_thread_title(&title, analysis, thread);
    buffer_text(&title, is_of_regions ? ": regions" : "");
    put_name(track->page, "thread", process, id, title.bytes);
    buffer_format(&track->address, ",\"pid\":%u,\"tid\":%u", process, id);
}

static void finish_track(struct track *track)
{
    close_slices(track, 0);
    buffer_free(&track->address);
    vec_free(&track->open);
    vec_free(&track->wanted);
}

static void add_name(struct phrases *names, const char *name)
{
    struct page page = {.text = names->text};
    buffer_text(&page.text, ",\"name\":");
    json_put_string(&page, name);
    buffer_text(&page.text, "}");
    names->text = page.text;
    phrases_end(names);
}

// The states, then the functions, then the regions.
static struct phrases spell_names(const struct profile *profile)
{
    struct phrases names = {0};
    for (uint32_t state = 0; state < STATE_COUNT; state++) {
        AUTO(text_free) char *name = text_format("[waiting: %s]", state_name(state));
        add_name(&names, name);
    }
    for (uint32_t id = 0; id < profile_count(profile, ROW_FUNCTION); id++)
        add_name(&names, function_name(profile, id));
    TABLE_EACH (const struct region, region, &profile->tables[ROW_REGION])
        add_name(&names, profile_string(profile, region->name));
    return names;
}

static void put_threads(struct page *page, const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(phrases_free) struct phrases names = spell_names(profile);
    AUTO(vec_free) stint_list stints = stints_lay_out(analysis);
    AUTO(finish_track) struct track calls = {page, &names}, regions = {page, &names};
    VEC_EACH (stint, &stints) {
        if (stint == stints.items || stint[-1].thread != stint->thread) {
            finish_track(&calls);
            finish_track(&regions);
            start_track(&calls, analysis, stint->thread, false);
        }
        if (stint->state != STATE_RUNNING)
            VEC_PUSH(&calls.wanted, MIN(stint->state, (uint32_t)STATE_OTHER));
        for (uint32_t stack = stint->stack; stack || !calls.wanted.count;
             stack = profile_stack(profile, stack)->parent)
            VEC_PUSH(&calls.wanted, STATE_COUNT + stack_tip(profile, stack)->function);
        show_wanted(&calls, stint);

        if (stint->region && !regions.address.size)
            start_track(&regions, analysis, stint->thread, true);
        for (uint32_t region = stint->region; region; region = profile_region(profile, region)->parent)
            VEC_PUSH(&regions.wanted, STATE_COUNT + profile_count(profile, ROW_FUNCTION) + region);
        show_wanted(&regions, stint);
    }
}

static void put_streams(struct page *page, const struct analysis *analysis)
{
    struct stream {
        uint32_t process, uuid, number, padding;
        uint64_t end_ns;
    };
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table streams = TABLE_OF(struct stream, end_ns);
    AUTO(vec_free) span_list spans = spans_in_order(analysis);
    VEC_EACH (span, &spans) {
        bool is_new;
        struct stream *stream =
            table_upsert(&streams, &(struct stream){span->process, span->uuid, span->stream}, &is_new);
        uint32_t track =
            first_track(profile, profile_count(profile, ROW_THREAD)) + table_index(&streams, stream);
        if (is_new) {
            AUTO(text_free)
            char *title = text_format("%.12s, stream %u", profile_string(profile, span->uuid), span->stream);
            put_name(page, "thread", span->process, track, title);
        }
        // A kernel may start a moment before the last has ended, and slices of one track may not overlap.
        uint64_t start_ns = MAX(span->start_ns, stream->end_ns);
        stream->end_ns = MAX(span->start_ns + span->duration_ns, start_ns);
        buffer_format(&page->text,
                      ",\n{\"ph\":\"X\",\"ts\":%.3f,\"dur\":%.3f,\"pid\":%u,\"tid\":%u,\"args\":{"
                      "\"operations\":%u},\"name\":",
                      (double)start_ns / NS_PER_US, (double)(stream->end_ns - start_ns) / NS_PER_US,
                      span->process, track, span->count);
        json_put_string(page, profile_string(profile, span->name));
        buffer_text(&page->text, "}");
        page_flush_if_full(page);
    }
}

static void put_counters(struct page *page, const struct analysis *analysis)
{
    AUTO(vec_free) level_list levels = levels_over_time(analysis);
    VEC_EACH (level, &levels) {
        buffer_format(&page->text,
                      ",\n{\"ph\":\"C\",\"ts\":%ju,\"pid\":%u,\"tid\":%u,\"args\":{\"%s\":%.6g},\"name\":",
                      (uintmax_t)level->start_us, level->process, level->process, level->unit, level->value);
        AUTO(text_free)
        char *name = text_format("%.12s%s%s", level->device, *level->device ? " " : "", level->name);
        json_put_string(page, name);
        buffer_text(&page->text, "}");
        page_flush_if_full(page);
    }
}

void export_perfetto(struct page *page, const struct analysis *analysis)
{
    buffer_text(
        &page->text,
        "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
        "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":0}}");
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_PROCESS); id++) {
        AUTO(buffer_free) struct buffer title = {0};
        append_process_title(&title, analysis, id);
        if (analysis->processes[id].is_selected)
            put_name(page, "process", id, id, title.bytes);
    }
    put_threads(page, analysis);
    put_streams(page, analysis);
    put_counters(page, analysis);
    buffer_text(&page->text, "\n]}\n");
}
