#include "record/collect/counts/gcda.h"

#include "base/cursor.h"

enum {
    MAGIC = 0x67636461,
    ARC_COUNTERS = 0x01a10000,
    FIRST_WITH_JSON = 9,
    FIRST_WITH_CHECKSUM = 12, // which also gives lengths in bytes, and not in words
    MOST_WORDS = 1 << 26,
    STAMP_WORD = 2,
    CHECKSUM_WORD = 3,
};

static uint32_t copy_word(struct cursor *in, struct gcda *gcda)
{
    uint32_t word = (uint32_t)cursor_uint(in, sizeof word);
    VEC_PUSH(&gcda->words, word);
    return word;
}

// A negative length stands for so many zeros, which are left out.
static void copy_record(struct cursor *in, uint32_t tag, struct gcda *gcda)
{
    int64_t length = cursor_int(in, sizeof(uint32_t));
    uint64_t size = (uint64_t)(length < 0 ? -length : length);
    uint64_t words = gcda->gcc_major >= FIRST_WITH_CHECKSUM ? size / sizeof(uint32_t) : size;
    in->failed |= gcda->words.count + words > MOST_WORDS;
    VEC_PUSH(&gcda->words, (uint32_t)size);
    for (uint64_t i = 0; i < words && !in->failed; i++) {
        if (tag == ARC_COUNTERS && i % 2)
            VEC_PUSH(&gcda->counters, gcda->words.count - 1);
        VEC_PUSH(&gcda->words, length < 0 ? 0 : (uint32_t)cursor_uint(in, sizeof(uint32_t)));
    }
}

struct error *gcda_parse(const void *bytes, size_t size, struct gcda *gcda)
{
    *gcda = (struct gcda){0};
    struct cursor in = cursor_over(bytes, size);
    if (copy_word(&in, gcda) != MAGIC)
        return error_new("it is not a .gcda file");
    // "B22*" is 12.2.
    uint32_t version = copy_word(&in, gcda);
    gcda->gcc_major = ((version >> 24) - 'A') * 10 + (version >> 16 & 0xff) - '0';
    if (version >> 24 < 'A' || gcda->gcc_major < FIRST_WITH_JSON)
        return error_new("it was written by Clang or an old GCC, and only GCC 9 and later have a gcov that "
                         "sonde can read");
    gcda->stamp = copy_word(&in, gcda);
    if (gcda->gcc_major >= FIRST_WITH_CHECKSUM)
        copy_word(&in, gcda);
    for (uint32_t tag; cursor_remaining(&in) && !in.failed && (tag = copy_word(&in, gcda));)
        copy_record(&in, tag, gcda);
    return in.failed ? error_new("it is damaged") : NULL;
}

void gcda_free(struct gcda *gcda)
{
    vec_free(&gcda->words);
    vec_free(&gcda->counters);
}

bool gcda_is_of_same_code(const struct gcda *a, const struct gcda *b)
{
    size_t word = a->gcc_major >= FIRST_WITH_CHECKSUM ? CHECKSUM_WORD : STAMP_WORD;
    return a->gcc_major == b->gcc_major && a->words.count == b->words.count &&
           a->counters.count == b->counters.count && a->words.items[word] == b->words.items[word];
}

void gcda_add(struct gcda *sum, const struct gcda *other, int factor)
{
    for (size_t i = 0; i < sum->counters.count; i++) {
        uint32_t *to = &sum->words.items[sum->counters.items[i]];
        const uint32_t *from = &other->words.items[other->counters.items[i]];
        uint64_t count =
            ((uint64_t)to[1] << 32 | to[0]) + (uint64_t)factor * ((uint64_t)from[1] << 32 | from[0]);
        to[0] = (uint32_t)count;
        to[1] = (uint32_t)(count >> 32);
    }
}
