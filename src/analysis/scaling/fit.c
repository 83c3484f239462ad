// The model is Amdahl's law with an overhead: wall = a + b / cores + c * growth(cores). A few counts cannot
// tell how the overhead grows, so each usual way is fitted by weighted least squares, and the interval holds
// those of all that fit about as well as the best.
#include "analysis/scaling/fit.h"

#include "base/compiler.h"

#include <math.h>

enum { TERMS = 3 };

// A model is dropped if its chi-square exceeds the best one's by more than this.
static const double most_excess = 6;

// A real program mixes several overheads, which no one model has. So the interval is wider by this share for
// each doubling of the cores.
static const double model_error = 0.06;

static const double normal_95 = 1.96;

static double linear(double cores)
{
    return cores;
}

static double all_to_all(double cores)
{
    return cores * log2(cores);
}

// That of a halo in two dimensions, which shrinks, but more slowly than the work.
static double surface(double cores)
{
    return 1 / sqrt(cores);
}

static double (*const growths[])(double cores) = {surface, log2, sqrt, linear, all_to_all};

struct terms {
    double of[TERMS];
};

static struct terms terms_at(double (*growth)(double), double cores)
{
    return (struct terms){{1, 1 / cores, growth(cores)}};
}

static double dot(struct terms first, struct terms second)
{
    return first.of[0] * second.of[0] + first.of[1] * second.of[1] + first.of[2] * second.of[2];
}

static struct terms cross(struct terms a, struct terms b)
{
    return (struct terms){{a.of[1] * b.of[2] - a.of[2] * b.of[1], a.of[2] * b.of[0] - a.of[0] * b.of[2],
                           a.of[0] * b.of[1] - a.of[1] * b.of[0]}};
}

// By Cramer's rule, for a symmetric matrix.
static struct terms solve(const struct terms *rows, struct terms right)
{
    struct terms solution;
    for (int i = 0; i < TERMS; i++) {
        struct terms normal = cross(rows[(i + 1) % TERMS], rows[(i + 2) % TERMS]);
        solution.of[i] = dot(normal, right) / dot(normal, rows[i]);
    }
    return solution;
}

struct model {
    double wall_s, below_s, above_s, chi_square;
};

// Cores are counted in units of the first measurement's, which keeps the terms of one size.
static struct model fit_one(double (*growth)(double), const struct measurement *measurements, size_t count,
                            double cores)
{
    double unit = measurements[0].cores;
    struct terms matrix[TERMS] = {0}, right = {0};
    for (const struct measurement *at = measurements; at < measurements + count; at++) {
        struct terms terms = terms_at(growth, at->cores / unit);
        for (int i = 0; i < TERMS; i++) {
            double weighed = terms.of[i] / (at->error_s * at->error_s);
            right.of[i] += weighed * at->wall_s;
            for (int j = 0; j < TERMS; j++)
                matrix[i].of[j] += weighed * terms.of[j];
        }
    }
    struct terms factors = solve(matrix, right), wanted = terms_at(growth, cores / unit);
    // No overhead is negative, so its factor and that factor's interval are cut at zero. `along` is the
    // inverse matrix's column for it, which says how the other factors follow.
    struct terms along = solve(matrix, (struct terms){{0, 0, 1}});
    double overhead = factors.of[2], reach = sqrt(along.of[2]), slope = dot(wanted, along) / along.of[2];
    for (int i = 0; i < TERMS; i++)
        factors.of[i] -= fmin(0, overhead) * along.of[i] / along.of[2];
    double rest_s = sqrt(fmax(0, dot(wanted, solve(matrix, wanted)) - pow(slope * reach, 2)));
    double less_s = hypot(rest_s, slope * fmin(reach, fmax(0, overhead)));
    double more_s = hypot(rest_s, slope * fmax(0, reach + fmin(0, overhead)));
    struct model model = {dot(factors, wanted), slope > 0 ? less_s : more_s, slope > 0 ? more_s : less_s};
    for (const struct measurement *at = measurements; at < measurements + count; at++)
        model.chi_square +=
            pow(normal_95 * (dot(factors, terms_at(growth, at->cores / unit)) - at->wall_s) / at->error_s, 2);
    // A model that misses the measurements by more than their noise will miss the future by more too.
    double misfit = sqrt(fmax(1, model.chi_square / fmax(1, (double)count - TERMS)));
    model.below_s *= misfit;
    model.above_s *= misfit;
    return model;
}

struct forecast fit_predict(const struct measurement *measurements, size_t count, double cores)
{
    size_t counts = 0;
    for (size_t i = 0; i < count; i++)
        counts += !i || measurements[i].cores != measurements[i - 1].cores;
    struct forecast forecast = {NAN, NAN, NAN};
    if (counts < FIT_FEWEST_COUNTS)
        return forecast;
    struct model models[COUNT_OF(growths)];
    double best = INFINITY, weights = 0, sum_s = 0;
    for (size_t i = 0; i < COUNT_OF(growths); i++) {
        models[i] = fit_one(growths[i], measurements, count, cores);
        best = fmin(best, models[i].chi_square);
    }
    for (const struct model *model = models; model < models + COUNT_OF(models); model++) {
        if (!(model->chi_square <= best + most_excess))
            continue;
        double weight = exp((best - model->chi_square) / 2);
        weights += weight;
        sum_s += weight * model->wall_s;
        forecast.low_s = fmin(forecast.low_s, model->wall_s - model->below_s);
        forecast.high_s = fmax(forecast.high_s, model->wall_s + model->above_s);
    }
    const struct measurement *last = &measurements[count - 1];
    double ideal = last->cores / cores, slack = pow(1 + model_error, -log2(ideal));
    forecast.low_s /= slack;
    forecast.high_s *= slack;
    // Nothing is promised that is better than a perfect speed-up from the last count.
    forecast.low_s = fmax(forecast.low_s, ideal * fmax(last->wall_s - last->error_s, last->wall_s / 2));
    forecast.wall_s = fmax(sum_s / weights, ideal * last->wall_s);
    forecast.high_s = fmax(forecast.high_s, ideal * (last->wall_s + last->error_s));
    return forecast;
}
