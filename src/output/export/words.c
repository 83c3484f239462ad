#include "output/export/words.h"

#include "core/file.h"
#include "output/report/glyphs.h"
#include "profile/format.h"

#include <string.h>

void append_number(struct buffer *out, uint64_t number)
{
    char text[20], *start = text + sizeof text;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    buffer_append(out, start, (size_t)(text + sizeof text - start));
}

void append_without(struct buffer *out, const char *text, const char *reserved, char stand_in)
{
    size_t start = out->size;
    glyphs_append(out, text);
    for (char *at = out->bytes + start; (at = strpbrk(at, reserved));)
        *at++ = stand_in;
}

static void append_rank(struct buffer *out, const struct analysis *analysis, uint32_t process)
{
    const struct rank *rank =
        profile_rank(analysis->profile, profile_process(analysis->profile, process)->rank);
    if (rank->size || analysis->job.rank_count > 1)
        buffer_format(out, "rank %u: ", rank->number);
}

void append_process_title(struct buffer *out, const struct analysis *analysis, uint32_t process)
{
    const struct process *row = profile_process(analysis->profile, process);
    append_rank(out, analysis, process);
    buffer_format(out, "%s (pid %u)", path_name(profile_string(analysis->profile, row->command)), row->pid);
}

void append_thread_title(struct buffer *out, const struct analysis *analysis, uint32_t thread)
{
    const struct profile *profile = analysis->profile;
    const struct thread *row = profile_thread(profile, thread);
    uint32_t name = analysis->threads[thread].name ?: profile_process(profile, row->process)->command;
    append_rank(out, analysis, row->process);
    buffer_format(out, "%s (tid %u)", path_name(profile_string(profile, name)), row->tid);
}

void phrases_end(struct phrases *phrases)
{
    VEC_PUSH(&phrases->ends, phrases->text.size);
}

void phrases_free(struct phrases *phrases)
{
    buffer_free(&phrases->text);
    vec_free(&phrases->ends);
}

void append_phrase(struct buffer *out, const struct phrases *phrases, size_t index)
{
    size_t start = index ? phrases->ends.items[index - 1] : 0;
    buffer_append(out, phrases->text.bytes + start, phrases->ends.items[index] - start);
}

void append_stack(struct buffer *out, const struct profile *profile, const struct phrases *phrases,
                  uint32_t stack, bool is_root_first)
{
    uint32_t frames[FORMAT_MAX_STACK_DEPTH];
    size_t depth = 0, size = 0;
    const size_t *ends = phrases->ends.items;
    do {
        uint32_t frame = frames[depth++] = profile_stack(profile, stack)->frame;
        size += ends[frame] - (frame ? ends[frame - 1] : 0);
        stack = profile_stack(profile, stack)->parent;
    } while (stack && depth < COUNT_OF(frames));
    char *at = buffer_extend(out, size);
    for (size_t i = 0; i < depth; i++) {
        uint32_t frame = frames[is_root_first ? depth - 1 - i : i];
        size_t start = frame ? ends[frame - 1] : 0;
        at = mempcpy(at, phrases->text.bytes + start, ends[frame] - start);
    }
}
