#include "record/symbols/dwarf/lines.h"

#include <dwarf.h>

struct machine {
    const struct line_header *header;
    struct cursor in;
    struct line_row row;
    size_t first_row; // of this sequence
    uint64_t code_start;
    struct lines *lines;
};

static const struct line_row initial_row = {.file = 1, .line = 1};

// Of several rows at one address, the last describes the instruction.
static void emit(struct machine *machine)
{
    struct lines *lines = machine->lines;
    if (lines->rows.count > machine->first_row) {
        struct line_row *last = &lines->rows.items[lines->rows.count - 1];
        if (last->address == machine->row.address) {
            *last = machine->row;
            return;
        }
        if (last->line == machine->row.line && last->file == machine->row.file)
            return;
    }
    VEC_PUSH(&lines->rows, machine->row);
}

static void end_sequence(struct machine *machine)
{
    struct lines *lines = machine->lines;
    size_t first = machine->first_row, count = lines->rows.count - first;
    uint64_t start = count ? lines->rows.items[first].address : 0;
    if (count && start >= machine->code_start && start < machine->row.address)
        ranges_add(&lines->sequences, start, machine->row.address, (uint64_t)count << 32 | first);
    else
        lines->rows.count = first;
    machine->first_row = lines->rows.count;
    machine->row = initial_row;
}

static void run_extended(struct machine *machine)
{
    uint64_t size = cursor_uleb(&machine->in);
    const uint8_t *bytes = cursor_take(&machine->in, size);
    if (!bytes || !size)
        return;
    struct cursor operand = cursor_over(bytes + 1, size - 1);
    if (bytes[0] == DW_LNE_end_sequence)
        end_sequence(machine);
    else if (bytes[0] == DW_LNE_set_address)
        machine->row.address = cursor_uint(&operand, 8);
}

static void run_standard(struct machine *machine, unsigned opcode)
{
    const struct line_header *header = machine->header;
    struct cursor *in = &machine->in;
    switch (opcode) {
    case DW_LNS_copy:
        emit(machine);
        break;
    case DW_LNS_advance_pc:
        machine->row.address += cursor_uleb(in) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        machine->row.line += (uint32_t)cursor_sleb(in);
        break;
    case DW_LNS_set_file:
        machine->row.file = (uint32_t)cursor_uleb(in);
        break;
    case DW_LNS_const_add_pc:
        machine->row.address += (255UL - header->opcode_base) / header->line_range * header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        machine->row.address += cursor_uint(in, 2);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
            cursor_uleb(in);
    }
}

void lines_read(const struct line_header *header, uint64_t code_start, struct lines *lines)
{
    struct machine machine = {header, header->program, initial_row, 0, code_start, lines};
    while (cursor_remaining(&machine.in) && !machine.in.failed) {
        unsigned opcode = *machine.in.at++;
        if (opcode >= header->opcode_base) {
            unsigned step = opcode - header->opcode_base;
            machine.row.address += (uint64_t)(step / header->line_range) * header->instruction_size;
            machine.row.line += (uint32_t)(header->line_base + (int)(step % header->line_range));
            emit(&machine);
        } else if (opcode == 0) {
            run_extended(&machine);
        } else {
            run_standard(&machine, opcode);
        }
    }
    lines->rows.count = machine.first_row;
}

void lines_free(struct lines *lines)
{
    vec_free(&lines->rows);
    ranges_free(&lines->sequences);
}

const struct line_row *lines_find(struct lines *lines, uint64_t address, uint64_t *end)
{
    const struct range *sequence = ranges_find(&lines->sequences, address);
    if (!sequence)
        return NULL;
    const struct line_row *row = &lines->rows.items[(uint32_t)sequence->value];
    const struct line_row *last = row + (sequence->value >> 32) - 1;
    for (size_t count = sequence->value >> 32; count > 1; count -= count / 2)
        if (row[count / 2].address <= address)
            row += count / 2;
    if (end)
        *end = row < last ? row[1].address : sequence->end;
    return row;
}
