#include "record/symbols/r/operators.h"

#include "base/compiler.h"

static const struct r_operation operations[] = {
    {"?", R_POWER_HELP, R_POWER_HELP},
    {"=", R_POWER_EQUALS},
    {"<-", R_POWER_LEFT_ARROW},
    {"<<-", R_POWER_LEFT_ARROW},
    {":=", R_POWER_LEFT_ARROW},
    {"->", R_POWER_RIGHT_ARROW, 0, "<-"},
    {"->>", R_POWER_RIGHT_ARROW, 0, "<<-"},
    {"~", R_POWER_TILDE, R_POWER_TILDE},
    {"|", R_POWER_OR},
    {"||", R_POWER_OR},
    {"&", R_POWER_AND},
    {"&&", R_POWER_AND},
    {"!", 0, R_POWER_NOT},
    {"<", R_POWER_COMPARISON},
    {"<=", R_POWER_COMPARISON},
    {">", R_POWER_COMPARISON},
    {">=", R_POWER_COMPARISON},
    {"==", R_POWER_COMPARISON},
    {"!=", R_POWER_COMPARISON},
    {"+", R_POWER_SUM, R_POWER_SIGN},
    {"-", R_POWER_SUM, R_POWER_SIGN},
    {"*", R_POWER_PRODUCT},
    {"/", R_POWER_PRODUCT},
    {"|>", R_POWER_PERCENT},
    {":", R_POWER_RANGE},
    {"^", R_POWER_EXPONENT},
    {"**", R_POWER_EXPONENT, 0, "^"},
    {"$", R_POWER_ACCESS},
    {"@", R_POWER_ACCESS},
    {"::", R_POWER_ACCESS},
    {":::", R_POWER_ACCESS},
};

const struct r_operation *r_operation_of(const struct r_token *token)
{
    static const struct r_operation percent = {NULL, R_POWER_PERCENT}, none;
    if (token->kind != R_TOKEN_SIGN)
        return &none;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (*token->text == *operations[i].sign && r_token_is(token, operations[i].sign))
            return &operations[i];
    return *token->text == '%' ? &percent : &none;
}
