// R's operators.
#pragma once

#include "record/symbols/r/tokens.h"

// How tightly operators bind, as R's help page "Syntax" gives it.
enum r_power {
    R_POWER_HELP = 1,
    R_POWER_EQUALS,
    R_POWER_LEFT_ARROW,
    R_POWER_RIGHT_ARROW,
    R_POWER_TILDE,
    R_POWER_OR,
    R_POWER_AND,
    R_POWER_NOT,
    R_POWER_COMPARISON,
    R_POWER_SUM,
    R_POWER_PRODUCT,
    R_POWER_PERCENT,
    R_POWER_RANGE,
    R_POWER_SIGN,
    R_POWER_EXPONENT,
    R_POWER_ACCESS,
};

struct r_operation {
    const char *sign;
    enum r_power infix, prefix; // 0 where it cannot stand so
    const char *function;       // where that is not its sign
};

// Never null: a token that is no operator has neither power.
const struct r_operation *r_operation_of(const struct r_token *token);
