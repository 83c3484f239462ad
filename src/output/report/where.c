#include "output/report/where.h"

#include "analysis/figures.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "core/table.h"
#include "output/report/glyphs.h"
#include "profile/rank_list.h"

enum { MOST_RANGES = 8, WIDEST_FUNCTION = 44, MOST_FRAMES = 32 };

// Threads of one program, in one state, at one line of the user's own code and by the same calls.
struct group {
    uint64_t key;
    const json_t *first;
    size_t threads, order;
    size_t shared_frames; // from the root
    struct rank_list ranks;
    bool has_own_code, has_one_process, has_one_cause;
};

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name)) ?: "";
}

static uint32_t number_in(const json_t *object, const char *name)
{
    return (uint32_t)json_integer_value(json_object_get(object, name));
}

static size_t depth_of(const json_t *thread)
{
    return json_array_size(json_object_get(thread, "stack"));
}

static const json_t *frame_from_root(const json_t *thread, size_t index)
{
    return json_array_get(json_object_get(thread, "stack"), depth_of(thread) - 1 - index);
}

static bool is_own(const json_t *frame)
{
    return json_is_true(json_object_get(frame, "own"));
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return hash_mix(hash, hash_bytes(text, strlen(text)));
}

// Down to the innermost own line. With none, all the frames count.
static struct group group_of(const json_t *thread)
{
    struct group group = {mix_text(mix_text(0, text_in(thread, "program")), text_in(thread, "state"))};
    uint64_t key = group.key;
    for (size_t i = 0; i < depth_of(thread); i++) {
        const json_t *frame = frame_from_root(thread, i);
        key = hash_mix(mix_text(key, text_in(frame, "function")), number_in(frame, "line"));
        group.has_own_code |= is_own(frame);
        if (is_own(frame) || !group.has_own_code)
            group.key = key;
    }
    return group;
}

static void join(struct group *group, const json_t *thread)
{
    if (!group->threads++) {
        group->first = thread;
        group->shared_frames = depth_of(thread);
        group->has_one_process = group->has_one_cause = true;
    }
    size_t shared = 0;
    while (shared < group->shared_frames && shared < depth_of(thread) &&
           json_equal(frame_from_root(thread, shared), frame_from_root(group->first, shared)))
        shared++;
    // The function in which they part is still common to them.
    group->shared_frames = shared + (shared < MIN(group->shared_frames, depth_of(thread)) &&
                                     strcmp(text_in(frame_from_root(thread, shared), "function"),
                                            text_in(frame_from_root(group->first, shared), "function")) == 0);
    group->has_one_process &= number_in(thread, "pid") == number_in(group->first, "pid") &&
                              strcmp(text_in(thread, "host"), text_in(group->first, "host")) == 0;
    group->has_one_cause &= strcmp(text_in(thread, "waits_for"), text_in(group->first, "waits_for")) == 0;
    if (json_is_integer(json_object_get(thread, "rank")))
        rank_list_add(&group->ranks, number_in(thread, "rank"));
}

// The odd one out is what explains a hang, so a lone thread goes before a crowd.
static int most_telling_first(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    if (a->has_own_code != b->has_own_code)
        return a->has_own_code ? -1 : 1;
    return a->threads != b->threads ? COMPARE(a->threads, b->threads) : COMPARE(a->order, b->order);
}

static void print_heading(struct page *page, struct group *group)
{
    const json_t *first = group->first;
    AUTO(buffer_free) struct buffer text = {0};
    if (group->ranks.ranges.count) {
        rank_list_order(&group->ranks);
        AUTO(text_free) char *ranks = rank_list_text(&group->ranks, MOST_RANGES);
        buffer_format(&text, group->has_one_process ? "rank %s on %s: " : "ranks %s: ", ranks,
                      text_in(first, "host"));
    }
    if (group->threads > 1)
        buffer_format(&text, "%zu threads of ", group->threads);
    else if (number_in(first, "tid") != number_in(first, "pid"))
        buffer_format(&text, "thread %u of ", number_in(first, "tid"));
    buffer_text(&text, text_in(first, "program"));
    if (group->has_one_process)
        buffer_format(&text, " (pid %u)", number_in(first, "pid"));
    const char *state = text_in(first, "state"),
               *cause = group->has_one_cause ? text_in(first, "waits_for") : "";
    if (*cause)
        buffer_format(&text, ", waiting for %s", cause);
    else
        buffer_format(&text, fits_pattern(state, "@(running|stopped)") ? ", %s" : ", waiting (%s)", state);
    page_say(page, STYLE_HEADING, "%s", text.bytes);
}

static struct buffer function_of(const json_t *frame)
{
    struct buffer name = {0};
    glyphs_append(&name, text_in(frame, "function"));
    glyphs_fit(&name, WIDEST_FUNCTION, CUT_NAME);
    return name;
}

static void print_frame(struct page *page, const json_t *frame, size_t width)
{
    AUTO(buffer_free) struct buffer name = function_of(frame), raw = {0}, place = {0};
    if (number_in(frame, "line"))
        buffer_format(&raw, "%s:%u", path_name(text_in(frame, "file")), number_in(frame, "line"));
    else
        buffer_text(&raw, path_name(text_in(frame, "module")));
    if (*text_in(frame, "source"))
        buffer_format(&raw, "  %s", text_in(frame, "source"));
    glyphs_append(&place, raw.bytes);
    glyphs_fit(&place, MAX(page->width, width + 2 * WIDEST_FUNCTION / 3) - width - 4, CUT_END);
    enum style style = is_own(frame) ? STYLE_PLAIN : STYLE_FAINT;
    page_pad(page, 2);
    page_put(page, style, name.bytes ?: "");
    page_pad(page, place.size ? width + 2 - glyphs_width(name.bytes ?: "") : 0);
    page_put(page, style, place.bytes ?: "");
    page_end_line(page);
}

// Of a deep stack, only the two ends are shown.
static void print_stack(struct page *page, const struct group *group)
{
    size_t count = group->shared_frames, width = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO(buffer_free) struct buffer name = function_of(frame_from_root(group->first, i));
        width = MAX(width, glyphs_width(name.bytes ?: ""));
    }
    if (count < depth_of(group->first))
        page_say(page, STYLE_FAINT, "  (various calls)");
    for (size_t i = count; i-- > 0;) {
        if (count > MOST_FRAMES + 1 && count - i == MOST_FRAMES * 3 / 4 + 1) {
            page_say(page, STYLE_FAINT, "  (%zu more frames; --json has all)", count - MOST_FRAMES);
            i = MOST_FRAMES / 4 - 1;
        }
        print_frame(page, frame_from_root(group->first, i), width);
    }
}

static void print_sentences(struct page *page, const json_t *list, enum style style, const char *label)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        page_say(page, style, "%s%s.", label, json_string_value(json_array_get(list, i)) ?: "");
}

void where_print(struct page *page, const json_t *snapshot)
{
    const json_t *threads = json_object_get(snapshot, "threads");
    AUTO(table_free) struct table groups = TABLE_OF(struct group, first);
    for (size_t i = 0; i < json_array_size(threads); i++) {
        struct group own = group_of(json_array_get(threads, i)), *group = table_upsert(&groups, &own, NULL);
        group->has_own_code = own.has_own_code;
        group->order = group->threads ? group->order : i;
        join(group, json_array_get(threads, i));
    }
    vec_sort(groups.rows, groups.count, sizeof(struct group), most_telling_first);
    TABLE_EACH (struct group, group, &groups) {
        print_heading(page, group);
        print_stack(page, group);
        page_end_line(page);
        rank_list_free(&group->ranks);
    }
    print_sentences(page, json_object_get(snapshot, "deadlocks"), STYLE_ALARM, "Deadlock: ");
    print_sentences(page, json_object_get(snapshot, "gaps"), STYLE_PLAIN, "");
}
