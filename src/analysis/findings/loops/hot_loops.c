#include "analysis/findings/loops/hot_loops.h"

#include "analysis/findings/activity.h"
#include "analysis/findings/loops/loop_code.h"
#include "analysis/findings/loops/loop_text.h"
#include "analysis/listing/pieces.h"
#include "analysis/listing/spots.h"
#include "analysis/place.h"
#include "core/alloc.h"
#include "core/match.h"
#include "profile/ownership.h"

#include <string.h>

enum { MOST_PIECES = 256 };

// Of the CPU time. A smaller loop cannot add much to a finding.
static const double least_loop_share = 0.02;

bool module_is_own(const struct profile *profile, uint32_t module)
{
    return path_is_own(module_path(profile, module), NULL, 0);
}

char optimisation_level(const char *compiler)
{
    char level = starts_with(compiler, "GNU ") && strstr(compiler, " -g") ? '0' : 0;
    for (const char *flag = compiler; (flag = strstr(flag, " -O")); flag += 3)
        level = flag[3] && flag[3] != ' ' ? flag[3] : '1';
    return level;
}

struct piece {
    const struct analysis *analysis;
    const struct code *code;
    const struct spot *spots;
    struct faults *faults;
};

static const struct spot *spot_of(const struct piece *piece, const struct instruction *instruction)
{
    return &piece->spots[instruction->address - piece->code->address];
}

static double seconds_at(const struct piece *piece, const struct instruction *instruction)
{
    return (double)spot_of(piece, instruction)->weight_us / 1e6;
}

// Returns the total if this is its worst part so far.
static struct fault_total *add_fault(const struct piece *piece, enum fault fault, double cpu_s,
                                     uint32_t own_frame)
{
    struct fault_total *total = &piece->faults->of[fault];
    total->cpu_s += cpu_s;
    if (cpu_s <= total->worst_s)
        return NULL;
    *total = (struct fault_total){total->cpu_s, cpu_s, own_frame, piece->code->function,
                                  profile_string(piece->analysis->profile, piece->code->compiler)};
    return total;
}

// The innermost of the user's lines that is in a loop, and so not in an accessor that was inlined there.
static uint32_t statement_at(const struct piece *piece, const struct instruction *instruction)
{
    const struct analysis *analysis = piece->analysis;
    uint32_t tip = spot_of(piece, instruction)->stack;
    for (uint32_t stack = tip; stack; stack = profile_stack(analysis->profile, stack)->parent) {
        uint32_t frame = analysis->stacks[stack].own_frame;
        if (frame && loop_header_of(analysis, profile_frame(analysis->profile, frame)))
            return frame;
    }
    return analysis->stacks[tip].own_frame;
}

// A sample in a slow instruction is taken when it ends, and so falls on the next. A recurrence, such as a
// tridiagonal solver's, cannot be vectorised.
static void judge_divisions(const struct piece *piece, const struct instruction *first,
                            const struct instruction *last, bool is_recurrence)
{
    for (const struct instruction *at = first; at < last; at++) {
        if (!at->divides)
            continue;
        enum fault fault = loop_keeps_divisor(first, last, at) ? FAULT_SAME_DIVISOR : FAULT_DIVISIONS;
        double cpu_s = seconds_at(piece, at + 1) + (at > first && at[-1].divides ? 0 : seconds_at(piece, at));
        bool is_avoidable = fault == FAULT_SAME_DIVISOR || !at->arithmetic ||
                            (at->arithmetic != ARITHMETIC_VECTOR && !is_recurrence);
        struct fault_total *worst =
            is_avoidable ? add_fault(piece, fault, cpu_s, statement_at(piece, at)) : NULL;
        if (worst)
            worst->is_integer = !at->arithmetic;
    }
}

// The line whose subscripts confirm a stride, or 0.
static uint32_t striding_statement(const struct piece *piece, const struct instruction *first,
                                   const struct instruction *last)
{
    for (const struct instruction *at = first; at <= last; at++) {
        uint32_t id = statement_at(piece, at);
        const struct frame *frame = profile_frame(piece->analysis->profile, id);
        const char *header = loop_header_of(piece->analysis, frame),
                   *text = source_line_text(piece->analysis, frame);
        if (header && text && loop_steps_through_rows(header, text))
            return id;
    }
    return 0;
}

static void judge_loop(const struct piece *piece, const struct instruction *first,
                       const struct instruction *last)
{
    double cpu_s = 0;
    for (const struct instruction *at = first; at <= last; at++)
        cpu_s += seconds_at(piece, at);
    if (cpu_s < least_loop_share * piece->analysis->cpu_us / 1e6)
        return;
    struct loop_shape shape = loop_shape_of(first, last);
    judge_divisions(piece, first, last, shape.is_plain && shape.dependence == DEPENDENCE_RECURRENCE);
    uint32_t striding = shape.strides ? striding_statement(piece, first, last) : 0;
    if (striding)
        add_fault(piece, FAULT_STRIDE, cpu_s, striding);
    if (!shape.is_plain || !shape.is_scalar || !shape.is_dense || shape.dependence == DEPENDENCE_RECURRENCE)
        return;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    for (const struct instruction *at = first; at < last; at++)
        if (at->arithmetic)
            line_vote_add(&vote, statement_at(piece, at), 1);
    // The machine code does not show a recurrence whose lag is a variable.
    const char *text = source_line_text(piece->analysis, profile_frame(piece->analysis->profile, vote.frame));
    if (!text || !line_reads_earlier_element(text))
        add_fault(piece, shape.dependence ? FAULT_SCALAR_REDUCTION : FAULT_SCALAR, cpu_s, vote.frame);
}

// Code that cannot be decoded is still judged by its flags.
static void judge_piece(const struct analysis *analysis, const struct code *code, const struct buffer *bytes,
                        struct faults *faults)
{
    const struct profile *profile = analysis->profile;
    size_t size = bytes->size, hottest = 0;
    AUTO(alloc_free) struct spot *spots = spots_find(profile, code, size);
    struct piece piece = {analysis, code, spots, faults};
    double cpu_s = 0;
    for (size_t at = 0; at < size; at++) {
        cpu_s += (double)spots[at].weight_us / 1e6;
        hottest = spots[at].weight_us > spots[hottest].weight_us ? at : hottest;
    }
    char level = optimisation_level(profile_string(profile, code->compiler));
    AUTO(vec_free) instruction_list instructions = {0};
    AUTO(error_free)
    struct error *err = level == '0' || cpu_s == 0 ? NULL
                                                   : instructions_decode(code->machine, code->address,
                                                                         bytes->bytes, size, &instructions);
    if (cpu_s > 0 && (level ? level == '0' : code_looks_unoptimised(&instructions))) {
        add_fault(&piece, FAULT_UNOPTIMISED, cpu_s, analysis->stacks[spots[hottest].stack].own_frame);
    } else {
        for (size_t first, last = 0; last < instructions.count; last++)
            if (loop_ends_at(&instructions, last, &first))
                judge_loop(&piece, &instructions.items[first], &instructions.items[last]);
    }
    faults->decoded_s += cpu_s;
}

struct faults *faults_find(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct faults *faults = alloc_zeroed(1, sizeof *faults);
    AUTO(pieces_close) struct pieces pieces = pieces_open(profile);
    for (size_t count = 0; count < MOST_PIECES && pieces_next(&pieces);) {
        const struct function *function = profile_function(profile, pieces.code.function);
        if (!analysis->is_own_file[function->file] && !module_is_own(profile, function->module))
            continue;
        judge_piece(analysis, &pieces.code, &pieces.bytes, faults);
        count++;
    }
    return faults;
}
