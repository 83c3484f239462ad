// What `sonde doctor` has found.
#pragma once

#include "analysis/sheet.h"
#include "core/buffer.h"
#include "record/system/refusal.h"

// Any text but the subject may be null.
struct verdict {
    const char *subject; // "Python"
    bool works;
    const char *detail;
    const char *remedy; // for a user with no root
    const char *item;   // "3.12.1", where a subject has several
    const char *extra;  // what may be left out where items are listed together, such as a path
    bool is_untried;    // it was found, and not run
};

struct answer {
    VEC(struct verdict) verdicts;
    VEC(char *) kept;
};

// Takes copies of the texts. A verdict that is there already is not added again.
void answer_add(struct answer *answer, struct verdict verdict);
void answer_free(struct answer *answer);

// A text that lasts as long as the answer.
PRINTF(2) const char *answer_text(struct answer *answer, const char *format, ...);

// Fills in the detail and the remedy.
void verdict_blame(struct verdict *verdict, struct blame refusal, struct answer *answer);

// Whether two verdicts differ in nothing but their items and extras.
bool verdicts_agree(const struct verdict *a, const struct verdict *b);

// The extra and the detail together, or null. The caller frees it.
char *verdict_whole_detail(const struct verdict *verdict);

// It points into the answer.
struct sheet answer_sheet(const struct answer *answer);

// To pass verdicts between processes.
void answer_pack(const struct answer *answer, struct buffer *bytes);
void answer_unpack(struct answer *answer, const struct buffer *bytes);
