#include "analysis/sets/quantiles.h"

static int least_first(const void *first, const void *second)
{
    return COMPARE(*(const double *)first, *(const double *)second);
}

void values_sort(value_list *values)
{
    VEC_SORT(values, least_first);
}

value_list values_of(const run_list *runs, enum measured figure)
{
    value_list values = {0};
    VEC_EACH (run, runs)
        if (isfinite((*run)->figures[figure]))
            VEC_PUSH(&values, (*run)->figures[figure]);
    values_sort(&values);
    return values;
}

double quantile(const value_list *values, double share)
{
    return values->count ? values->items[(size_t)fmax(ceil(share * (double)values->count) - 1, 0)] : NAN;
}

void norms_measure(const run_list *runs, struct norm norms[RUN_FIGURES])
{
    for (enum measured figure = 0; figure < RUN_FIGURES; figure++) {
        AUTO(vec_free) value_list values = values_of(runs, figure);
        double median = quantile(&values, 0.5);
        VEC_EACH (value, &values)
            *value = fabs(*value - median);
        values_sort(&values);
        norms[figure] = (struct norm){median, quantile(&values, 0.5)};
    }
}
