#include "unwind/cfi.h"

#include "unwind/expression.h"

// DWARF 5, section 7.24. The first three carry an operand in their low six bits.
enum {
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
};

enum { LONGEST_INSTRUCTION_BYTES = 24, MAX_REMEMBERED_ROWS = 4 };

struct machine {
    const struct unwind_entry *entry;
    struct cfi_row *row;
    uint64_t location; // the address from which `row` holds
    uint64_t reached;  // the last location that is not past the address that was asked for
    uint64_t address;  // of the bytes in `in`
    uint64_t skip;     // bytes after the present instruction that belong to it
    struct cursor in;
    struct cfi_rule ignored;
    unsigned remembered_count;
    struct cfi_row initial, remembered[MAX_REMEMBERED_ROWS];
};

static struct cfi_rule *rule_for(struct machine *machine, uint64_t number)
{
    return number < REGISTER_COUNT ? &machine->row->registers[number] : &machine->ignored;
}

static uint64_t read_factored(struct machine *machine, bool is_signed)
{
    uint64_t value = is_signed ? (uint64_t)cursor_sleb(&machine->in) : cursor_uleb(&machine->in);
    return value * (uint64_t)machine->entry->data_factor;
}

static struct cfi_rule read_expression(struct machine *machine, enum cfi_place place)
{
    machine->skip = (uint32_t)cursor_uleb(&machine->in);
    return (struct cfi_rule){machine->address + cursor_offset(&machine->in), (uint32_t)machine->skip, place};
}

static void restore(struct machine *machine, uint64_t number)
{
    if (number < REGISTER_COUNT)
        machine->row->registers[number] = machine->initial.registers[number];
}

// The instructions whose first operand is the register that they describe.
static bool describe_register(struct machine *machine, unsigned opcode)
{
    uint64_t number = cursor_uleb(&machine->in);
    struct cfi_rule *rule = rule_for(machine, number);
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        *rule =
            (struct cfi_rule){read_factored(machine, opcode == CFA_OFFSET_EXTENDED_SF), 0, PLACE_AT_OFFSET};
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        *rule = (struct cfi_rule){read_factored(machine, opcode == CFA_VAL_OFFSET_SF), 0, PLACE_IS_OFFSET};
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(machine, number);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        *rule = (struct cfi_rule){.place = opcode == CFA_UNDEFINED ? PLACE_UNDEFINED : PLACE_UNCHANGED};
        return true;
    case CFA_REGISTER:
        *rule = (struct cfi_rule){0, (uint32_t)cursor_uleb(&machine->in), PLACE_IN_REGISTER};
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        *rule =
            read_expression(machine, opcode == CFA_EXPRESSION ? PLACE_AT_EXPRESSION : PLACE_IS_EXPRESSION);
        return true;
    default:
        return false;
    }
}

static bool run_extended(struct machine *machine, unsigned opcode)
{
    struct cursor *in = &machine->in;
    struct cfi_rule *cfa = &machine->row->cfa;
    switch (opcode) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC: // a signature is dropped whether there is one or not
    case CFA_AARCH64_NEGATE_RA_STATE:
        return true;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(in);
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location += cursor_uint(in, 1U << (opcode - CFA_ADVANCE_LOC1)) * machine->entry->code_factor;
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->remembered_count++] = *machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        *machine->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
        cfa->place = PLACE_IN_REGISTER;
        cfa->number = (uint32_t)cursor_uleb(in);
        if (opcode != CFA_DEF_CFA_REGISTER)
            cfa->operand = opcode == CFA_DEF_CFA ? cursor_uleb(in) : read_factored(machine, true);
        return true;
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        cfa->operand = opcode == CFA_DEF_CFA_OFFSET ? cursor_uleb(in) : read_factored(machine, true);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        *cfa = read_expression(machine, PLACE_IS_EXPRESSION);
        return true;
    default:
        return describe_register(machine, opcode);
    }
}

static bool run_instruction(struct machine *machine)
{
    unsigned opcode = (unsigned)cursor_uint(&machine->in, 1), operand = opcode & 0x3f;
    if (opcode >= CFA_RESTORE)
        restore(machine, operand);
    else if (opcode >= CFA_OFFSET)
        *rule_for(machine, operand) = (struct cfi_rule){read_factored(machine, false), 0, PLACE_AT_OFFSET};
    else if (opcode >= CFA_ADVANCE_LOC)
        machine->location += operand * machine->entry->code_factor;
    else if (!run_extended(machine, opcode))
        return false;
    return !machine->in.failed;
}

static bool run_program(struct machine *machine, struct memory *tables, struct address_range program,
                        uint64_t pc)
{
    machine->address = program.start;
    while (machine->address < program.end && machine->location <= pc) {
        machine->reached = machine->location;
        machine->in = memory_view(tables, machine->address,
                                  MIN(program.end - machine->address, LONGEST_INSTRUCTION_BYTES));
        machine->skip = 0;
        if (!run_instruction(machine) || machine->skip > program.end - machine->address)
            return false;
        machine->address += cursor_offset(&machine->in) + machine->skip;
    }
    return true;
}

// The tables of glibc's lazy binder on aarch64 leave out the two words that the PLT pushed, and so have the
// return address above the CFA.
static void include_return_address(struct cfi_row *row, const struct cfi_rule *saved)
{
    if (saved->place != PLACE_AT_OFFSET || (int64_t)saved->operand < 0 || row->cfa.place != PLACE_IN_REGISTER)
        return;
    uint64_t missing_bytes = saved->operand + sizeof(uint64_t);
    row->cfa.operand += missing_bytes;
    for (struct cfi_rule *rule = row->registers; rule < row->registers + REGISTER_COUNT; rule++)
        rule->operand -= rule->place == PLACE_AT_OFFSET ? missing_bytes : 0;
}

bool cfi_row_at(struct memory *tables, const struct unwind_entry *entry, uint64_t pc, struct cfi_row *row)
{
    struct machine machine; // not zeroed: the remembered rows are most of it
    machine.entry = entry;
    machine.row = row;
    machine.reached = machine.location = entry->code.start;
    machine.remembered_count = 0;
    machine.initial = *row = (struct cfi_row){0};
    if (entry->return_register >= REGISTER_COUNT || !run_program(&machine, tables, entry->shared_program, pc))
        return false;
    machine.initial = *row;
    if (!run_program(&machine, tables, entry->own_program, pc))
        return false;
    row->code = machine.location > pc
                    ? (struct address_range){machine.reached, MIN(machine.location, entry->code.end)}
                    : (struct address_range){machine.location, entry->code.end};
    if (MACHINE_LINKS)
        include_return_address(row, &row->registers[entry->return_register]);
    return true;
}

struct evaluation {
    struct memory *tables, *stack;
    const struct registers *registers;
    const uint64_t *cfa; // null while the CFA itself is worked out
};

static bool evaluate(const struct evaluation *with, const struct cfi_rule *rule, uint64_t *value)
{
    switch (rule->place) {
    case PLACE_IN_REGISTER:
        if (!register_is_known(with->registers, rule->number))
            return false;
        *value = with->registers->value[rule->number] + rule->operand;
        return true;
    case PLACE_AT_OFFSET:
    case PLACE_IS_OFFSET:
        if (!with->cfa)
            return false;
        *value = *with->cfa + rule->operand;
        return rule->place == PLACE_IS_OFFSET || memory_word(with->stack, *value, value);
    case PLACE_AT_EXPRESSION:
    case PLACE_IS_EXPRESSION: {
        struct cursor code = memory_view(with->tables, rule->operand, rule->number);
        return cursor_remaining(&code) == rule->number &&
               expression_evaluate(code, with->stack, with->registers, with->cfa, value) &&
               (rule->place == PLACE_IS_EXPRESSION || memory_word(with->stack, *value, value));
    }
    default:
        return false;
    }
}

bool cfi_apply(struct memory *tables, struct memory *stack, const struct unwind_entry *entry,
               const struct cfi_row *row, struct registers *registers)
{
    struct evaluation with = {tables, stack, registers, NULL};
    uint64_t cfa, value;
    if (!evaluate(&with, &row->cfa, &cfa))
        return false;
    with.cfa = &cfa;

    struct registers caller = *registers;
    caller.known &= REGISTER_BIT(REGISTER_FP) | REGISTER_BIT(REGISTER_SPARE) |
                    (MACHINE_LINKS ? REGISTER_BIT(entry->return_register) : 0);
    register_set(&caller, REGISTER_SP, cfa);
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (evaluate(&with, &row->registers[number], &value))
            register_set(&caller, number, value);
        else if (row->registers[number].place != PLACE_UNCHANGED)
            caller.known &= ~REGISTER_BIT(number);
    }
    if (!register_is_known(&caller, entry->return_register) || !register_is_known(&caller, REGISTER_SP))
        return false;
    caller.known &= ~REGISTER_BIT(entry->return_register);
    register_set(&caller, REGISTER_PC, machine_code_address(caller.value[entry->return_register]));
    *registers = caller;
    return true;
}
