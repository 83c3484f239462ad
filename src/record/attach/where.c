#include "record/attach/where.h"

#include "core/alloc.h"
#include "core/file.h"
#include "profile/ownership.h"
#include "record/attach/deadlock.h"
#include "record/collect/collector.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/system/refusal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct known_stack {
    uint64_t id;
    json_t *frames;
};

// Null if it is empty. JSON has only UTF-8, so in other text the bytes beyond ASCII are lost.
static json_t *text_value(const char *text, size_t size)
{
    json_t *value = size ? json_stringn(text, size) : json_null();
    if (value)
        return value;
    AUTO(text_free) char *plain = text_format("%.*s", (int)size, text);
    for (char *byte = plain; *byte; byte++)
        *byte = *byte & 0x80 ? '?' : *byte;
    return json_string(plain);
}

static json_t *whole_text(const char *text)
{
    return text_value(text, text ? strlen(text) : 0);
}

static json_t *source_of(const struct collector *collector, uint32_t id, uint32_t line)
{
    const struct source *excerpt = binaries_excerpt(&collector->binaries, id);
    const char *text =
        excerpt && line >= excerpt->first_line ? profile_string(collector->profile, excerpt->text) : "";
    for (; *text && line > excerpt->first_line; line--)
        text += strcspn(text, "\n") + 1;
    text += strspn(text, " \t");
    return text_value(text, strcspn(text, "\r\n"));
}

static json_t *describe_stack(const struct collector *collector, uint32_t id)
{
    const struct profile *profile = collector->profile;
    json_t *frames = json_array();
    for (; id; id = profile_stack(profile, id)->parent) {
        const struct frame *frame = profile_frame(profile, profile_stack(profile, id)->frame);
        const struct function *function = profile_function(profile, frame->function);
        const char *file = profile_string(profile, profile_file(profile, frame->file)->path);
        const char *module = module_path(profile, function->module);
        bool is_own = path_is_own(file, collector->own_directories.bytes, collector->own_directories.size);
        json_array_append_new(
            frames,
            json_pack("{so so so so sb so}", "function", whole_text(profile_string(profile, function->name)),
                      "module", whole_text(module), "file", whole_text(file), "line",
                      frame->line ? json_integer(frame->line) : json_null(), "own", is_own, "source",
                      is_own ? source_of(collector, profile_stack(profile, id)->frame, frame->line)
                             : json_null()));
    }
    return frames;
}

static json_t *stack_of(const struct look *look, struct table *known_stacks)
{
    struct live_process *process = look->thread->process;
    uint64_t id = stacks_define(&process->space, &look->thread->memo, look->frames.items, look->frames.count);
    struct known_stack *known = table_upsert(known_stacks, &id, NULL);
    struct collector *collector = process->job->collector;
    if (known->frames)
        return json_incref(known->frames);
    return known->frames = describe_stack(collector, stacks_row(&collector->binaries, (uint32_t)id));
}

static json_t *name_of(uint32_t pid, uint32_t tid)
{
    char name[32];
    proc_read(NULL, pid, tid, "comm", name, sizeof name);
    return text_value(name, strcspn(name, "\n"));
}

static json_t *describe_thread(const struct look *look, const struct cause *cause, struct table *known_stacks)
{
    const struct live_process *process = look->thread->process;
    const struct profile *profile = process->job->recording.profile;
    const struct rank *rank = profile_rank(profile, process->job->recording.rank);
    return json_pack("{so so si si so so ss so so}", "host", whole_text(profile_string(profile, rank->host)),
                     "rank", rank->size > 1 ? json_integer(rank->number) : json_null(), "pid", process->pid,
                     "tid", look->thread->tid, "program", name_of(process->pid, 0), "name",
                     name_of(process->pid, look->thread->tid), "state", state_name(look->state), "waits_for",
                     whole_text(cause->text), "stack", stack_of(look, known_stacks));
}

static void add_once(json_t *list, json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), value))
            return;
    json_array_append(list, value);
}

static void note_refusal(json_t *gaps, const char *what, struct blame refusal)
{
    json_auto_t *text = json_sprintf("%s: %s; %s", what, refusal.why, refusal.remedy);
    add_once(gaps, text);
}

static json_t *find_gaps(const look_list *looks)
{
    int tap_error = 0;
    bool is_any_closed = false, is_any_private = false;
    VEC_EACH (look, looks) {
        const struct live_process *process = look->thread->process;
        bool is_private = !process->space.mappings.count;
        is_any_private |= is_private;
        is_any_closed |= process->space.is_closed && !is_private;
        tap_error = look->tap_error && !is_private ? look->tap_error : tap_error;
    }
    json_t *gaps = json_array();
    if (tap_error)
        note_refusal(gaps, "No native frames of running threads",
                     refusal_of_perf(guards_read(), tap_error == EACCES));
    if (is_any_closed)
        note_refusal(gaps, "No frames of Python, R or waiting threads",
                     refusal_of_ptrace(guards_read(), false));
    if (is_any_private)
        json_array_append_new(
            gaps, json_string("No frames of some processes: they are set-uid, not dumpable or 32-bit"));
    return gaps;
}

// No worker is started, so each stack is named as it is defined.
json_t *where_take(const target_list *targets, const struct attach_options *options)
{
    static struct collector *collector; // it lasts as long as the process, which is about to end
    collector = targets_collector(targets, options, (uint32_t)getpid(), NULL);
    AUTO(looks_free) look_list looks = looks_take(collector);
    struct cause *causes = causes_find(&looks);
    AUTO(vec_free) text_list cycles = deadlocks_find(&looks, causes);

    json_t *threads = json_array(), *deadlocks = json_array();
    AUTO(table_free) struct table known_stacks = TABLE_OF(struct known_stack, frames);
    for (size_t i = 0; i < looks.count; i++)
        json_array_append_new(threads, describe_thread(&looks.items[i], &causes[i], &known_stacks));
    VEC_EACH (cycle, &cycles) {
        json_array_append_new(deadlocks, whole_text(*cycle));
        free(*cycle);
    }
    causes_free(causes, looks.count);
    return json_pack("{so so so}", "threads", threads, "deadlocks", deadlocks, "gaps", find_gaps(&looks));
}

void where_add(json_t *snapshot, const json_t *more)
{
    json_array_extend(json_object_get(snapshot, "threads"), json_object_get(more, "threads"));
    json_array_extend(json_object_get(snapshot, "deadlocks"), json_object_get(more, "deadlocks"));
    const json_t *gaps = json_object_get(more, "gaps");
    for (size_t i = 0; i < json_array_size(gaps); i++)
        add_once(json_object_get(snapshot, "gaps"), json_array_get(gaps, i));
}
