// The instructions of a listing.
#include "analysis/decode/instruction.h"
#include "analysis/listing/listing.h"
#include "analysis/listing/pieces.h"
#include "analysis/listing/spots.h"
#include "analysis/place.h"
#include "core/alloc.h"

enum { CONTEXT_INSTRUCTIONS = 8 };

// The subject's innermost frame in the stack, or null.
static const struct frame *subject_frame(const struct profile *profile, struct subject subject,
                                         uint32_t stack)
{
    for (; stack; stack = profile_stack(profile, stack)->parent)
        if (subject_has_frame(profile, subject, stack_tip(profile, stack)))
            return stack_tip(profile, stack);
    return NULL;
}

// By instruction, whether it is near a sample of the subject's, or in the shortest loop around one.
static bool *choose_instructions(const struct profile *profile, struct subject subject,
                                 const instruction_list *instructions, const struct spot *spots)
{
    enum { LONGEST_LOOP = 200 };
    const struct instruction *all = instructions->items;
    bool *is_chosen = alloc_zeroed(instructions->count, sizeof *is_chosen);
    for (size_t i = 0; i < instructions->count; i++) {
        const struct spot *spot = &spots[all[i].address - all->address];
        if (!spot->weight_us || !subject_frame(profile, subject, spot->stack))
            continue;
        size_t first = i - MIN(i, CONTEXT_INSTRUCTIONS / 2), last = i,
               end = MIN(i + LONGEST_LOOP, instructions->count);
        while (last < end &&
               !(all[last].jump_target >= all->address && all[last].jump_target <= all[i].address))
            last++;
        if (last == end)
            last = MIN(i + CONTEXT_INSTRUCTIONS / 2, end - 1);
        else
            for (first = i; first && first + LONGEST_LOOP > i && all[first].address > all[last].jump_target;)
                first--;
        while (first <= last)
            is_chosen[first++] = true;
    }
    return is_chosen;
}

static const struct field assembly_fields[] = {
    COLUMN(instruction_row, function, FIELD_FUNCTION),
    COLUMN(instruction_row, address, FIELD_INTEGER),
    COLUMN(instruction_row, size, FIELD_INTEGER),
    COLUMN(instruction_row, self_s, FIELD_SECONDS),
    COLUMN(instruction_row, self_percent, FIELD_PERCENT),
    COLUMN(instruction_row, mnemonic, FIELD_TEXT),
    COLUMN(instruction_row, operands, FIELD_TEXT),
    COLUMN(instruction_row, arithmetic, FIELD_TEXT),
    COLUMN(instruction_row, element_bits, FIELD_INTEGER),
    COLUMN(instruction_row, vector_bits, FIELD_INTEGER),
    COLUMN(instruction_row, divides, FIELD_FLAG),
    COLUMN(instruction_row, memory, FIELD_FLAG),
    LINE_COLUMNS(instruction_row, NULL),
    SOURCE_COLUMNS(instruction_row),
    {0},
};

static void add_instruction(const struct analysis *analysis, uint32_t function,
                            const struct instruction *instruction, const struct spot *spot,
                            const struct frame *frame, struct sheet *sheet)
{
    static const char *const kinds[] = {[ARITHMETIC_SCALAR] = "scalar", [ARITHMETIC_VECTOR] = "vector"};
    sheet_add(sheet, &(struct instruction_row){
                         function_name(analysis->profile, function),
                         sheet_keep(sheet, text_copy(instruction->mnemonic)).text,
                         sheet_keep(sheet, text_copy(instruction->operands)).text,
                         kinds[instruction->arithmetic], .address = (double)instruction->address,
                         .size = instruction->size, .self_s = (double)spot->weight_us / 1e6,
                         .self_percent = cell_percent((double)spot->weight_us, analysis->cpu_us).number,
                         .element_bits = cell_nonzero(instruction->element_bits).number,
                         .vector_bits = cell_nonzero(instruction->arithmetic == ARITHMETIC_VECTOR
                                                         ? instruction->register_bits
                                                         : 0)
                                            .number,
                         .divides = instruction->divides, .memory = instruction->uses_memory,
                         .place = place_of_frame(analysis, sheet, frame)});
}

static struct error *add_code(const struct analysis *analysis, struct subject subject,
                              const struct pieces *piece, bool is_whole, struct sheet *sheet)
{
    const struct profile *profile = analysis->profile;
    const struct code *code = &piece->code;
    size_t size = piece->bytes.size;
    AUTO(vec_free) instruction_list instructions = {0};
    struct error *err =
        instructions_decode(code->machine, code->address, piece->bytes.bytes, size, &instructions);
    if (err)
        return err;
    AUTO(alloc_free) struct spot *spots = spots_find(profile, code, size);
    AUTO(alloc_free) bool *is_chosen = choose_instructions(profile, subject, &instructions, spots);
    bool has_subject = false;
    for (size_t i = 0; i < instructions.count; i++)
        has_subject |= is_chosen[i];
    for (size_t i = 0; i < instructions.count && has_subject; i++) {
        const struct spot *spot = &spots[instructions.items[i].address - code->address];
        const struct frame *frame = subject_frame(profile, subject, spot->stack);
        if (is_whole || is_chosen[i])
            add_instruction(analysis, code->function, &instructions.items[i], spot,
                            frame ? frame : stack_tip(profile, spot->stack), sheet);
    }
    return NULL;
}

struct error *assembly_sheet(const struct analysis *analysis, struct subject subject, bool is_whole,
                             struct sheet *sheet)
{
    *sheet = SHEET_OF(instruction_row, analysis->profile, assembly_fields);
    AUTO(pieces_close) struct pieces pieces = pieces_open(analysis->profile);
    struct error *err = NULL;
    while (!err && pieces_next(&pieces))
        err = add_code(analysis, subject, &pieces, is_whole, sheet);
    return err;
}
