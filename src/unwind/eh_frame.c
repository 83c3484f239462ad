#include "unwind/eh_frame.h"

#include "unwind/rule.h"

#include <string.h>

// A pointer's encoding: the low four bits give its form, and the next three what it is relative to.
enum {
    FORM_NATIVE = 0x0,
    FORM_ULEB = 0x1,
    FORM_U16 = 0x2,
    FORM_U32 = 0x3,
    FORM_U64 = 0x4,
    FORM_SLEB = 0x9,
    FORM_S16 = 0xa,
    FORM_S32 = 0xb,
    FORM_S64 = 0xc,
    RELATIVE_TO_ITSELF = 0x10,
    RELATIVE_TO_INDEX = 0x30,
};

enum { LONGEST_HEADER_BYTES = 96, LONGEST_ENTRY_BYTES = 1 << 20 };

enum { MOST_UNCACHED_PAIRS = 128 }; // a search that has come down to so few needs a page, or at times two

static uint64_t read_number(struct cursor *in, uint64_t encoding)
{
    switch (encoding & 0xf) {
    case FORM_NATIVE:
    case FORM_U64:
    case FORM_S64:
        return cursor_uint(in, 8);
    case FORM_U32:
        return cursor_uint(in, 4);
    case FORM_S32:
        return (uint64_t)cursor_int(in, 4);
    case FORM_U16:
        return cursor_uint(in, 2);
    case FORM_S16:
        return (uint64_t)cursor_int(in, 2);
    case FORM_ULEB:
        return cursor_uleb(in);
    case FORM_SLEB:
        return (uint64_t)cursor_sleb(in);
    default:
        in->failed = true;
        return 0;
    }
}

static bool read_pair(struct memory *memory, uint64_t address, struct rule_cache *cache, uint64_t key,
                      uint64_t *pair)
{
    if (cache && rule_cache_find_word(cache, key, pair))
        return true;
    if (!memory_word(memory, address, pair))
        return false;
    if (cache)
        rule_cache_add_word(cache, key, *pair);
    return true;
}

// What a search needs of an index's header, in one word.
struct index_header {
    uint32_t count;
    uint16_t size, is_absolute;
};

// It is cached in the place of the first pair, which never is.
static struct index_header read_index_header(struct memory *memory, struct eh_frame_index index)
{
    union {
        struct index_header header;
        uint64_t word;
    } found;
    uint64_t key = RULE_KEY_INDEX | index.code_start;
    if (index.cache && rule_cache_find_word(index.cache, key, &found.word))
        return found.header;
    struct cursor in = memory_view(memory, index.address, 4 + 2 * sizeof(uint64_t));
    uint64_t version = cursor_uint(&in, 1), section_encoding = cursor_uint(&in, 1);
    uint64_t count_encoding = cursor_uint(&in, 1), table_encoding = cursor_uint(&in, 1);
    read_number(&in, section_encoding);
    uint64_t count = read_number(&in, count_encoding);
    if (in.failed || version != 1 || count > UINT32_MAX ||
        (table_encoding != (RELATIVE_TO_INDEX | FORM_S32) && table_encoding != FORM_U32))
        return (struct index_header){0};
    found.header =
        (struct index_header){(uint32_t)count, (uint16_t)cursor_offset(&in), table_encoding == FORM_U32};
    if (index.cache)
        rule_cache_add_word(index.cache, key, found.word);
    return found.header;
}

// The address of the last FDE that starts at or before `pc`, or 0.
static uint64_t search_index(struct memory *memory, struct eh_frame_index index, uint64_t pc)
{
    struct index_header header = read_index_header(memory, index);
    uint64_t table = index.address + header.size, base = header.is_absolute ? 0 : index.address;
    uint64_t low = 0, high = header.count, found = 0;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2, pair;
        if (!read_pair(memory, table + middle * sizeof pair,
                       high - low > MOST_UNCACHED_PAIRS ? index.cache : NULL,
                       RULE_KEY_INDEX | (index.code_start + middle), &pair))
            return 0;
        if (base + (uint64_t)(int32_t)pair <= pc) {
            found = base + (uint64_t)(int32_t)(pair >> 32);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

struct augmentation {
    bool has_size;
    uint64_t pointer_encoding;
};

static bool read_augmentation(struct cursor *in, const char *letters, struct unwind_entry *entry,
                              struct augmentation *augmentation)
{
    *augmentation = (struct augmentation){.has_size = *letters == 'z'};
    entry->is_signal_frame = false;
    if (!augmentation->has_size)
        return !*letters;
    uint64_t size = cursor_uleb(in);
    struct cursor data = *in;
    cursor_take(in, size);
    for (letters++; *letters; letters++) {
        if (*letters == 'R')
            augmentation->pointer_encoding = cursor_uint(&data, 1);
        else if (*letters == 'L')
            cursor_uint(&data, 1);
        else if (*letters == 'P')
            read_number(&data, cursor_uint(&data, 1));
        else if (*letters == 'S')
            entry->is_signal_frame = true;
    }
    return !data.failed;
}

static bool read_cie(struct memory *memory, uint64_t address, struct unwind_entry *entry,
                     struct augmentation *augmentation)
{
    struct cursor in = memory_view(memory, address, LONGEST_HEADER_BYTES);
    uint64_t size = cursor_uint(&in, 4), id = cursor_uint(&in, 4), version = cursor_uint(&in, 1);
    const char *letters = cursor_string(&in);
    if (version == 4)
        cursor_take(&in, 2); // the sizes of an address and of a segment selector
    entry->code_factor = cursor_uleb(&in);
    entry->data_factor = cursor_sleb(&in);
    entry->return_register = version == 1 ? cursor_uint(&in, 1) : cursor_uleb(&in);
    bool understood = read_augmentation(&in, letters, entry, augmentation);
    entry->shared_program = (struct address_range){address + cursor_offset(&in), address + 4 + size};
    return understood && !in.failed && id == 0 && size <= LONGEST_ENTRY_BYTES;
}

// The last that was read, since most FDEs share one.
struct known_cie {
    uint64_t address;
    struct augmentation augmentation;
};

static bool read_fde(struct memory *memory, uint64_t fde, struct known_cie *known, struct unwind_entry *entry)
{
    // A copy, since the reader may have to fetch the CIE, and would then fetch this again.
    uint8_t header[LONGEST_HEADER_BYTES];
    struct cursor in = memory_view(memory, fde, sizeof header);
    in = cursor_over(memcpy(header, in.at, cursor_remaining(&in)), cursor_remaining(&in));
    uint64_t size = cursor_uint(&in, 4), distance_to_cie = cursor_uint(&in, 4);
    uint64_t cie = fde + 4 - distance_to_cie, body = fde + cursor_offset(&in);
    if (in.failed || size > LONGEST_ENTRY_BYTES || !distance_to_cie || !cie)
        return false;
    if (cie != known->address)
        known->address = read_cie(memory, cie, entry, &known->augmentation) ? cie : 0;
    if (!known->address)
        return false;

    uint64_t encoding = known->augmentation.pointer_encoding;
    entry->code.start = read_number(&in, encoding) + ((encoding & 0x70) == RELATIVE_TO_ITSELF ? body : 0);
    entry->code.end = entry->code.start + read_number(&in, encoding);
    if (known->augmentation.has_size)
        cursor_take(&in, cursor_uleb(&in));
    entry->own_program = (struct address_range){fde + cursor_offset(&in), fde + 4 + size};
    return !in.failed;
}

bool eh_frame_read(struct memory *memory, uint64_t fde, struct unwind_entry *entry)
{
    return read_fde(memory, fde, &(struct known_cie){0}, entry);
}

bool eh_frame_scan(struct memory *memory, struct address_range frames, uint64_t pc,
                   struct unwind_entry *entry)
{
    struct known_cie known = {0};
    uint32_t size;
    for (uint64_t at = frames.start; at < frames.end && memory_read(memory, at, &size, sizeof size) && size;
         at += sizeof size + size)
        if (read_fde(memory, at, &known, entry) && pc >= entry->code.start && pc < entry->code.end)
            return true;
    return false;
}

bool eh_frame_find(struct memory *memory, struct eh_frame_index index, uint64_t pc,
                   struct unwind_entry *entry)
{
    uint64_t fde = index.address ? search_index(memory, index, pc - index.bias) : 0;
    return fde && eh_frame_read(memory, fde + index.bias, entry) && pc >= entry->code.start &&
           pc < entry->code.end;
}
