#include "record/doctor/answer.h"

#include "base/cursor.h"
#include "core/alloc.h"

#include <string.h>

#define TEXTS_OF(verdict)                                                                           \
    {                                                                                               \
        &(verdict).subject, &(verdict).detail, &(verdict).remedy, &(verdict).item, &(verdict).extra \
    }

const char *answer_text(struct answer *answer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    VEC_PUSH(&answer->kept, text);
    return text;
}

static bool is_same(const char *a, const char *b)
{
    return strcmp(a ?: "", b ?: "") == 0;
}

bool verdicts_agree(const struct verdict *a, const struct verdict *b)
{
    return a->works == b->works && a->is_untried == b->is_untried && is_same(a->subject, b->subject) &&
           is_same(a->detail, b->detail) && is_same(a->remedy, b->remedy);
}

void answer_add(struct answer *answer, struct verdict verdict)
{
    VEC_EACH (old, &answer->verdicts)
        if (verdicts_agree(old, &verdict) && is_same(old->item, verdict.item) &&
            is_same(old->extra, verdict.extra))
            return;
    const char **texts[] = TEXTS_OF(verdict);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] && **texts[i] ? answer_text(answer, "%s", *texts[i]) : NULL;
    VEC_PUSH(&answer->verdicts, verdict);
}

void answer_free(struct answer *answer)
{
    VEC_EACH (text, &answer->kept)
        text_free(text);
    vec_free(&answer->kept);
    vec_free(&answer->verdicts);
}

char *verdict_whole_detail(const struct verdict *verdict)
{
    if (verdict->extra && verdict->detail)
        return text_format("%s; %s", verdict->extra, verdict->detail);
    return verdict->extra || verdict->detail ? text_copy(verdict->extra ?: verdict->detail) : NULL;
}

struct sheet answer_sheet(const struct answer *answer)
{
    static const struct field fields[] = {{"what", FIELD_TEXT},    {"works", FIELD_FLAG},
                                          {"detail", FIELD_TEXT},  {"remedy", FIELD_TEXT},
                                          {"untried", FIELD_FLAG}, {0}};
    struct sheet sheet = sheet_new(NULL, fields);
    VEC_EACH (verdict, &answer->verdicts) {
        char *what = text_format(verdict->item ? "%s %s" : "%s", verdict->subject, verdict->item);
        sheet_add(&sheet, (union cell[]){sheet_keep(&sheet, what), cell_number(verdict->works),
                                         sheet_keep(&sheet, verdict_whole_detail(verdict)),
                                         cell_text(verdict->remedy), cell_number(verdict->is_untried)});
    }
    return sheet;
}

void answer_pack(const struct answer *answer, struct buffer *bytes)
{
    VEC_EACH (verdict, &answer->verdicts) {
        buffer_uleb(bytes, verdict->works);
        buffer_uleb(bytes, verdict->is_untried);
        const char **texts[] = TEXTS_OF(*verdict);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            buffer_append(bytes, *texts[i] ?: "", strlen(*texts[i] ?: "") + 1);
    }
}

void answer_unpack(struct answer *answer, const struct buffer *bytes)
{
    for (struct cursor in = cursor_over(bytes->bytes, bytes->size); cursor_remaining(&in);) {
        struct verdict verdict = {.works = cursor_uleb(&in)};
        verdict.is_untried = cursor_uleb(&in);
        const char **texts[] = TEXTS_OF(verdict);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = cursor_string(&in);
        if (in.failed)
            return;
        answer_add(answer, verdict);
    }
}

void verdict_blame(struct verdict *verdict, struct blame refusal, struct answer *answer)
{
    verdict->detail = answer_text(answer, "%s", refusal.why);
    verdict->remedy = refusal.remedy;
}
