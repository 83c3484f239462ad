#include "job/regions/table.h"

#include "base/glyph.h"
#include "job/regions/merge.h"
#include "job/regions/sum.h"

#include <math.h>
#include <stdlib.h>

enum { NAME_COLUMNS = 28, FIGURE_COLUMNS = 11, MOST_INDENT = 16 };

#define ALL_CORES UINT32_MAX

struct printer {
    FILE *out;
    bool has_tabs, has_estimate;
    struct labels *labels; // or null
    struct sum sum;
};

// A name must not work a terminal or a spreadsheet, nor pass for a remark. Returns how many characters it
// took.
static int print_name(const struct printer *printer, const char *name)
{
    int width = 0;
    const char *first = name + strspn(name, " ");
    if (printer->has_tabs && *first && strchr("=+-@\"#", *first))
        (void)fputc('\'', printer->out);
    for (; *name; width++) {
        const char *start = name;
        if (glyph_is_safe(glyph_next(&name)))
            (void)fwrite(start, 1, (size_t)(name - start), printer->out);
        else
            (void)fputc('?', printer->out);
    }
    return width;
}

// In a remark, where no cell starts.
static void print_words(const struct printer *printer, const char *before, const char *text)
{
    (void)fputs(before, printer->out);
    print_name(&(struct printer){printer->out}, text);
}

static size_t column_count(const struct printer *printer)
{
    return COUNT_OF(sum_time_labels) + (printer->labels ? printer->labels->count : 0);
}

static const char *column_label(const struct printer *printer, size_t column)
{
    size_t times = COUNT_OF(sum_time_labels);
    return column < times ? sum_time_labels[column] : printer->labels->items[column - times].text;
}

static void print_cell(const struct printer *printer, const char *label, const char *text)
{
    int width = printer->has_tabs ? 0 : MAX((int)strlen(label), FIGURE_COLUMNS);
    (void)fprintf(printer->out, "%c%*s", printer->has_tabs ? '\t' : ' ', MAX(width - (int)strlen(text), 0),
                  "");
    print_name(printer, text);
}

static void print_titles(const struct printer *printer)
{
    (void)fprintf(printer->out, "%-*s", printer->has_tabs ? 0 : NAME_COLUMNS,
                  printer->has_tabs ? "region\tparent\tcore" : "region");
    for (size_t column = 0; column < column_count(printer); column++)
        print_cell(printer, column_label(printer, column), column_label(printer, column));
    (void)fputs(printer->has_tabs && printer->labels ? "\tcounted_percent\n" : "\n", printer->out);
}

static void print_figures(struct printer *printer)
{
    double least_share = 1;
    for (size_t column = 0; column < column_count(printer); column++) {
        struct counter_figure figure = sum_figure(&printer->sum, column_label(printer, column));
        size_t times = COUNT_OF(sum_time_labels);
        bool is_count = column < times ? !column : printer->labels->items[column - times].unit == UNIT_COUNT;
        char text[48] = "n/a";
        if (!isnan(figure.value)) {
            (void)snprintf(text, sizeof text,
                           is_count            ? "%s%.0f"
                           : printer->has_tabs ? "%s%.9g"
                                               : "%s%.4g",
                           figure.counted_share < 1 && !printer->has_tabs ? "~" : "", figure.value);
            least_share = MIN(least_share, figure.counted_share);
        }
        print_cell(printer, column_label(printer, column), text);
    }
    printer->has_estimate |= least_share < 1;
    (void)fprintf(printer->out, printer->has_tabs && printer->labels ? "\t%.4g\n" : "\n", 100 * least_share);
}

// Such as those of other threads at exit. They are not yet in the inner time of the calls around them.
static void add_open_calls(struct sum *sum, const struct member *member)
{
    for (const struct member *twin = member; twin; twin = twin->twin) {
        double open_s = sum_open_s(sum, twin->node);
        if (!open_s)
            continue;
        sum->times.calls++;
        sum->times.total += open_s;
        sum->times.self += open_s;
        for (const struct member *child = member->child; child; child = child->sibling)
            for (const struct member *inner = child; inner; inner = inner->twin)
                sum->times.self -= inner->node->tree == twin->node->tree ? sum_open_s(sum, inner->node) : 0;
    }
}

static void print_row(struct printer *printer, const struct member *member, uint32_t cpu_number)
{
    sum_clear(&printer->sum);
    for (const struct member *twin = member; twin; twin = twin->twin)
        for (const struct account *account = &twin->node->first; account; account = account->next)
            if (cpu_number == ALL_CORES || account->cpu_number == cpu_number)
                sum_add(&printer->sum, account);
    if (cpu_number == ALL_CORES)
        add_open_calls(&printer->sum, member);
    else
        printer->sum.times.self = NAN;

    char core[16];
    (void)snprintf(core, sizeof core,
                   cpu_number == ALL_CORES ? "all"
                   : cpu_number            ? "%u"
                                           : "several",
                   cpu_number - 1);
    if (printer->has_tabs) {
        print_name(printer, member->node->text);
        (void)fputc('\t', printer->out);
        print_name(printer, member->parent->node ? member->parent->node->text : "");
        (void)fprintf(printer->out, "\t%s", core);
    } else {
        int width = fprintf(printer->out, "%*s", 2 * (int)MIN(member->depth - 1, MOST_INDENT), "");
        width += cpu_number == ALL_CORES
                     ? print_name(printer, member->node->text)
                     : fprintf(printer->out, cpu_number ? "  (core %s)" : "  (%s cores)", core);
        (void)fprintf(printer->out, "%*s", MAX(NAME_COLUMNS - width, 0), "");
    }
    print_figures(printer);
}

// The lowest from `least` on that has a call, or ALL_CORES.
static uint32_t next_cpu_number(const struct member *member, uint32_t least)
{
    uint32_t next = ALL_CORES;
    for (; member; member = member->twin)
        for (const struct account *account = &member->node->first; account; account = account->next)
            if (account->cpu_number >= least && account->totals[REGION_CALLS])
                next = MIN(next, account->cpu_number);
    return next;
}

static void print_region(struct printer *printer, const struct member *member)
{
    print_row(printer, member, ALL_CORES);
    uint32_t cpu_number = printer->labels ? next_cpu_number(member, 0) : ALL_CORES;
    if (cpu_number != ALL_CORES &&
        (printer->has_tabs || next_cpu_number(member, cpu_number + 1) != ALL_CORES))
        for (; cpu_number != ALL_CORES; cpu_number = next_cpu_number(member, cpu_number + 1))
            print_row(printer, member, cpu_number);
}

static void print_problem(const struct printer *printer, const struct plan *plan,
                          enum counter_problem problem)
{
    bool has_any = false;
    for (const struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
         counter++)
        if (counting_problem(counter) == problem) {
            print_words(printer, has_any ? ", " : "# n/a: ", counter->label);
            has_any = true;
        }
    struct problem_words words = problem_describe(problem);
    if (has_any)
        (void)fprintf(printer->out, words.remedy ? ": %s; %s.\n" : ": %s.\n", words.why, words.remedy);
}

static void print_mistake(const struct printer *printer, const struct node *node, const char *text)
{
    print_words(printer, "# Region '", node->text);
    (void)fprintf(printer->out, "' %s.\n", text);
}

static bool is_open(const struct member *member)
{
    while (member && !member->node->first.totals[REGION_OPEN])
        member = member->twin;
    return member;
}

static void print_remarks(const struct printer *printer, const struct member *root)
{
    for (const struct member *member = root->child; member; member = member_next(member))
        if (member->node->mistake)
            print_mistake(printer, member->node, region_mistake_text(member->node->mistake));
        else if (is_open(member))
            print_mistake(printer, member->node, "is still open, and its time is counted up to now");
    for (int problem = PROBLEM_NONE + 1; printer->labels && problem < PROBLEM_KINDS; problem++)
        print_problem(printer, &counting_get()->plan, problem);
    if (*counting_complaint()) {
        print_words(printer, "# " COUNTERS_VARIABLE ": ", counting_complaint());
        (void)fputs(".\n", printer->out);
    }
    if (printer->has_estimate && !printer->has_tabs)
        (void)fputs("# ~ is an estimate: the counter ran for only a part of the time.\n", printer->out);
}

bool table_print(FILE *out, bool has_tabs)
{
    struct member *root = merge_threads();
    if (!root)
        return false;
    struct printer printer = {out, has_tabs, .labels = sum_counter_labels()};
    print_titles(&printer);
    for (const struct member *member = root->child; member; member = member_next(member))
        if (!member->node->mistake)
            print_region(&printer, member);
    print_remarks(&printer, root);
    free(printer.labels);
    free(root);
    return true;
}
