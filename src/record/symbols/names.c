#include "record/symbols/names.h"

#include "core/alloc.h"
#include "core/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Or libiberty declares basename in a way that clashes with glibc.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

// The demangler takes about 100 bytes of stack for each character. Its own limit, 1024, is too low for
// the templates of Eigen and Kokkos.
enum { MANGLED_LIMIT = 16 << 10 };

#define LONG_STRING "basic_string<char, std::char_traits<char>, std::allocator<char> >"

static bool so_far_ends_with(const struct buffer *text, const char *suffix)
{
    size_t length = strlen(suffix);
    return !length ||
           (text->size >= length && memcmp(text->bytes + text->size - length, suffix, length) == 0);
}

// What follows the bracket that closes the one at `text`.
static const char *after_brackets(const char *text, char close)
{
    char open = text[0];
    for (size_t depth = 0; *text; text++) {
        depth += *text == open;
        if (*text == close && --depth == 0)
            return text + 1;
    }
    return text;
}

static const char *after_parameters(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " mutable", " &&", " &"};
    text = after_brackets(text, ')');
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (starts_with(text, qualifiers[i]))
            text += strlen(qualifiers[i]);
    return text;
}

// A lambda has one function that matters, so it goes by the lambda's name.
static bool is_lambda_call(const char *text, const struct buffer *name)
{
    if (!starts_with(text, "::operator()") || !name->size)
        return false;
    const char *scope = memrchr(name->bytes, ':', name->size);
    scope = scope ? scope + 1 : name->bytes;
    return starts_with(scope, "{lambda") && so_far_ends_with(name, "}");
}

// Handles the construct at the start of the text, and returns what follows it.
static const char *tidy_step(const char *text, struct buffer *name)
{
    // The first two only keep their brackets from being taken for parameters.
    static const struct {
        const char *after, *from, *to;
    } rewrites[] = {
        {"", "(anonymous namespace)", "(anonymous namespace)"},
        {"", "operator()", "operator()"},
        {"std::", "__cxx11::", ""},
        {"std::", "__1::", ""},
        {"std::", LONG_STRING " >", "string>"},
        {"std::", LONG_STRING, "string"},
    };
    for (size_t i = 0; i < COUNT_OF(rewrites); i++)
        if (starts_with(text, rewrites[i].from) && so_far_ends_with(name, rewrites[i].after)) {
            buffer_text(name, rewrites[i].to);
            return text + strlen(rewrites[i].from);
        }
    if (starts_with(text, "[abi:"))
        return after_brackets(text, ']');
    if (is_lambda_call(text, name)) {
        text += strlen("::operator()");
        return *text == '<' ? after_brackets(text, '>') : text;
    }
    // GCC's debug information has "<lambda(int)>"; the demangler has "{lambda(int)#1}".
    if (starts_with(text, "<lambda(")) {
        buffer_text(name, "{lambda}");
        text = after_parameters(text + strlen("<lambda"));
        return text + (*text == '>');
    }
    // Clang numbers, from 0, the types without names that other units cannot see.
    if (starts_with(text, "$_")) {
        char *after;
        unsigned long number = strtoul(text + 2, &after, 10);
        if (starts_with(after, "::operator()")) {
            buffer_format(name, "{lambda#%lu}", number + 1);
            return after;
        }
    }
    if (*text == '(') {
        const char *after = after_parameters(text);
        if (starts_with(after, "::") || so_far_ends_with(name, "{lambda"))
            return after;
    }
    size_t plain = 1 + strcspn(text + 1, "(ob_[:<$");
    buffer_append(name, text, plain);
    return text + plain;
}

void name_tidy(const char *text, struct buffer *name)
{
    while (*text)
        text = tidy_step(text, name);
}

void name_without_arguments(const char *text, struct buffer *name)
{
    while (*text) {
        size_t plain = strcspn(text, "<");
        buffer_append(name, text, plain);
        if (so_far_ends_with(name, "operator")) {
            size_t sign = strspn(text + plain, "<=>");
            buffer_append(name, text + plain, sign);
            text += plain + sign;
        } else {
            text = after_brackets(text + plain, '>');
        }
    }
}

static void collect(const char *piece, size_t size, void *text)
{
    buffer_append(text, piece, size);
}

static enum language from_itanium(const char *symbol, struct buffer *name)
{
    AUTO(buffer_free) struct buffer text = {0};
    if (!starts_with(symbol, "_Z") || strlen(symbol) > MANGLED_LIMIT ||
        !cplus_demangle_v3_callback(symbol, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, collect, &text) || !text.bytes)
        return LANGUAGE_UNKNOWN;
    // The demangler keeps the parameters in special names, such as "virtual thunk to A::f(int)".
    const char *special = strchr("TG", symbol[2]) ? text.bytes : NULL;
    for (const char *at = special; at && (at = strchr(at, '(')); at = after_brackets(at, ')'))
        if (!*after_parameters(at)) {
            buffer_truncate(&text, (size_t)(at - text.bytes));
            break;
        }
    name_from_identifier(text.bytes, name);
    return LANGUAGE_CXX;
}

static enum language from_rust(const char *symbol, struct buffer *name)
{
    AUTO(buffer_free) struct buffer text = {0};
    if (!rust_demangle_callback(symbol, 0, collect, &text) || !text.size)
        return LANGUAGE_UNKNOWN;
    buffer_text(name, text.bytes);
    return LANGUAGE_OTHER;
}

// GNU's __module_MOD_procedure, and Intel's module_mp_procedure_. The names in them are in lower case.
static enum language from_fortran_module(const char *symbol, struct buffer *name)
{
    static const struct {
        const char *prefix, *separator, *suffix;
    } schemes[] = {{"__", "_MOD_", ""}, {"", "_mp_", "_"}};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (!starts_with(symbol, schemes[i].prefix))
            continue;
        const char *module = symbol + strlen(schemes[i].prefix),
                   *middle = strstr(module, schemes[i].separator);
        if (!middle || !islower((unsigned char)*module))
            continue;
        const char *procedure = middle + strlen(schemes[i].separator);
        int length = (int)strlen(procedure) - (int)strlen(schemes[i].suffix);
        if (length <= 0 || strcmp(procedure + length, schemes[i].suffix) != 0)
            continue;
        buffer_format(name, "%.*s::%.*s", (int)(middle - module), module, length, procedure);
        return LANGUAGE_FORTRAN;
    }
    return LANGUAGE_UNKNOWN;
}

// Flang's _QMmodulePprocedure: a capital stands before each module, submodule, host and procedure.
static enum language from_flang(const char *symbol, struct buffer *name)
{
    static const char letters[] = "MSFPabcdefghijklmnopqrstuvwxyz0123456789_";
    const char *procedure = strchr(symbol, 'P');
    if (!starts_with(symbol, "_Q") || !isupper((unsigned char)symbol[2]) || !procedure || !procedure[1] ||
        symbol[2 + strspn(symbol + 2, letters)])
        return LANGUAGE_UNKNOWN;
    size_t before = name->size;
    for (const char *at = symbol + 2; *at; at++)
        if (!isupper((unsigned char)*at))
            buffer_append(name, at, 1);
        else if (name->size > before)
            buffer_text(name, "::");
    return LANGUAGE_FORTRAN;
}

static enum language from_fortran_program(const char *symbol, struct buffer *name)
{
    if (strcmp(symbol, "MAIN__") != 0 && strcmp(symbol, "_QQmain") != 0)
        return LANGUAGE_UNKNOWN;
    buffer_text(name, "MAIN__");
    return LANGUAGE_FORTRAN;
}

// Cython's __pyx_pw_6pandas_3lib_43map_infer (its Compiler/Naming.py and Symtab.py): a prefix for the kind of
// function, each scope after its length, and the name. A `def` function's name follows a serial number.
static bool from_cython(const char *symbol, struct buffer *name)
{
    static const char *const kinds[] = {"__pyx_pw_", "__pyx_pf_", "__pyx_gb_", "__pyx_f_"};
    if (starts_with(symbol, "__pyx_fuse_")) // a copy for one choice of types
        symbol = strstr(symbol + 1, "__pyx_") ?: symbol;
    const char *at = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds) && !at; i++)
        at = starts_with(symbol, kinds[i]) ? symbol + strlen(kinds[i]) : NULL;
    if (!at || !isdigit((unsigned char)*at) || !strchr(at, '_'))
        return false;
    bool has_number = starts_with(symbol, kinds[0]);
    for (;;) {
        char *word;
        size_t length = isdigit((unsigned char)*at) ? strtoul(at, &word, 10) : 0;
        if (!length || strnlen(word, length) < length || word[length] != '_' || !word[length + 1] ||
            (has_number && !isdigit((unsigned char)word[length + 1])))
            break;
        buffer_format(name, "%.*s.", (int)length, word);
        at = word + length + 1;
    }
    buffer_text(name, at + strspn(at, "0123456789"));
    return true;
}

void name_from_identifier(const char *identifier, struct buffer *name)
{
    if (!from_cython(identifier, name))
        name_tidy(identifier, name);
}

bool name_is_outlined(const char *symbol)
{
    static const char *const marks[] = {"._omp_fn.", ".omp_", ".omp.reduction.", ".DIR.OMP."};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(symbol, marks[i]))
            return true;
    return false;
}

// The length without a version, and without what compilers add to the parts and copies of a function.
// Other dots stay: Go's names and old Rust's have them.
static size_t stem_length(const char *symbol)
{
    static const char *const suffixes[] = {
        "cold",  "part", "isra",   "constprop", "lto_priv", "localalias", "llvm",        "_omp_",  "omp_",
        ".omp_", "DIR",  "__uniq", "__part",    "clone",    "simdclone",  "specialized", "_loopfn"};
    size_t length = strcspn(symbol, "@");
    for (size_t at = 1; at < length; at++) {
        if (symbol[at] != '.')
            continue;
        if (isdigit((unsigned char)symbol[at + 1]))
            return symbol[0] == '.' ? length : at;
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            if (starts_with(symbol + at + 1, suffixes[i]) &&
                (strchr(suffixes[i], '_') || !isalnum((unsigned char)symbol[at + 1 + strlen(suffixes[i])])))
                return at;
    }
    return length;
}

enum language name_from_symbol(const char *symbol, struct buffer *name)
{
    // Old Rust names are valid C++ names too, so Rust comes first.
    static enum language (*const schemes[])(const char *, struct buffer *) = {
        from_rust, from_itanium, from_fortran_module, from_flang, from_fortran_program};
    AUTO(text_free) char *stem = text_format("%.*s", (int)stem_length(symbol), symbol);
    enum language language = LANGUAGE_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(schemes) && !language; i++)
        language = schemes[i](stem, name);
    if (!language && !from_cython(stem, name))
        buffer_text(name, stem);
    if (name_is_outlined(symbol))
        buffer_text(name, NAME_OPENMP_MARK);
    return language;
}
