#include "analysis/scaling/study.h"

#include "analysis/diff/noise.h"
#include "analysis/scaling/advice.h"
#include "analysis/scaling/fit.h"
#include "analysis/scaling/losses.h"

// Of a run's wall time, as standard deviations: what is assumed if no count was repeated, and the least that
// is believed.
static const double assumed_spread = 0.03, least_spread = 0.01;

// Of the core time.
static const double most_starved_percent = 5;

static const struct field point_fields[] = {
    COLUMN(point, cores, FIELD_INTEGER),
    COLUMN(point, ranks, FIELD_INTEGER),
    COLUMN(point, threads, FIELD_INTEGER),
    COLUMN(point, runs, FIELD_INTEGER),
    COLUMN(point, dropped_runs, FIELD_INTEGER),
    COLUMN(point, wall_s, FIELD_SECONDS, "wall"),
    COLUMN(point, wall_error_s, FIELD_SECONDS, "±"),
    COLUMN(point, speedup, FIELD_RATIO, "speed-up"),
    COLUMN(point, speedup_low, FIELD_RATIO),
    COLUMN(point, speedup_high, FIELD_RATIO),
    COLUMN(point, efficiency_percent, FIELD_PERCENT, "efficiency"),
    COLUMN(point, efficiency_low_percent, FIELD_PERCENT),
    COLUMN(point, efficiency_high_percent, FIELD_PERCENT),
    COLUMN(point, core_s, FIELD_SECONDS, "core time"),
    COLUMN(point, lost_s, FIELD_SECONDS, "lost"),
    CAUSE_COLUMNS(point, causes_s, "_s", FIELD_SECONDS),
    CAUSE_COLUMNS(point, causes_percent, "_percent", FIELD_PERCENT),
    COLUMN(point, crowded, FIELD_FLAG),
    {0},
};

static const struct field prediction_fields[] = {
    COLUMN(prediction, cores, FIELD_INTEGER),
    COLUMN(prediction, wall_s, FIELD_SECONDS),
    COLUMN(prediction, wall_low_s, FIELD_SECONDS),
    COLUMN(prediction, wall_high_s, FIELD_SECONDS),
    COLUMN(prediction, speedup, FIELD_RATIO),
    COLUMN(prediction, speedup_low, FIELD_RATIO),
    COLUMN(prediction, speedup_high, FIELD_RATIO),
    COLUMN(prediction, efficiency_percent, FIELD_PERCENT),
    COLUMN(prediction, efficiency_low_percent, FIELD_PERCENT),
    COLUMN(prediction, efficiency_high_percent, FIELD_PERCENT),
    {0},
};

#define POINTS_EACH(point, study)                                   \
    for (struct point *point = SHEET_ROWS(point, &(study)->points); \
         point && point < SHEET_ROWS(point, &(study)->points) + (study)->points.row_count; point++)

static int by_shape(const void *first, const void *second)
{
    const struct scale_trial *a = *(const struct scale_trial *const *)first,
                             *b = *(const struct scale_trial *const *)second;
    return COMPARE(shape_cores(a->shape), shape_cores(b->shape)) ?: COMPARE(a->shape.ranks, b->shape.ranks);
}

static bool is_crowded(const struct scale_trial *trial)
{
    return trial->starved_percent > most_starved_percent;
}

static int by_shape_and_crowding(const void *first, const void *second)
{
    return by_shape(first, second)
               ?: COMPARE(is_crowded(*(const struct scale_trial *const *)first),
                          is_crowded(*(const struct scale_trial *const *)second));
}

// Runs that lacked cores are used only if their count has no others.
static void add_points(struct study *study)
{
    VEC_SORT(&study->trials, by_shape_and_crowding);
    const struct scale_trial **trials = study->trials.items;
    for (size_t first = 0, end = 0; first < study->trials.count; first = end) {
        struct shape shape = trials[first]->shape;
        struct point point = {shape_cores(shape), shape.ranks, shape.threads,
                              .crowded = is_crowded(trials[first]), .trials = trials + first};
        for (; end < study->trials.count && by_shape(&trials[first], &trials[end]) == 0; end++)
            *(is_crowded(trials[end]) == is_crowded(trials[first]) ? &point.runs : &point.dropped_runs) += 1;
        for (size_t run = 0; run < (size_t)point.runs; run++) {
            point.wall_s += point.trials[run]->wall_s / point.runs;
            point.starved_percent += point.trials[run]->starved_percent / point.runs;
        }
        point.core_s = point.cores * point.wall_s;
        study->repeats += (size_t)point.runs - 1;
        sheet_add(&study->points, &point);
    }
}

// Of the runs' relative distances from their mean.
static double sum_of_squares(const struct point *point)
{
    double sum = 0;
    for (size_t run = 0; run < (size_t)point->runs; run++)
        sum += pow(point->trials[run]->wall_s / point->wall_s - 1, 2);
    return sum;
}

// A few runs can agree by luck, so a point's spread is no less than that of all the points together.
static void add_errors(struct study *study)
{
    size_t freedom = study->repeats;
    double squares = 0, critical = noise_critical_value(0.05, freedom);
    POINTS_EACH(point, study)
    squares += sum_of_squares(point);
    double pooled = freedom ? fmax(least_spread, sqrt(squares / (double)freedom)) : assumed_spread;
    POINTS_EACH(point, study)
    {
        double spread = fmax(pooled, sqrt(sum_of_squares(point) / fmax(1, point->runs - 1)));
        point->wall_error_s = point->wall_s * critical * spread / sqrt(point->runs);
    }
}

// In weak scaling, the speed-up is that of the larger problem.
static double speedup_of(const struct study *study, double cores, double wall_s)
{
    const struct point *base = SHEET_ROWS(point, &study->points);
    return base->wall_s / wall_s * (study->request.is_weak ? cores / base->cores : 1);
}

static void compare_points(struct study *study, const struct catalogue *catalogue)
{
    const struct point *base = SHEET_ROWS(point, &study->points), *last = base + study->points.row_count - 1;
    POINTS_EACH(point, study)
    {
        double slack =
            point == base
                ? 1
                : exp(hypot(base->wall_error_s / base->wall_s, point->wall_error_s / point->wall_s));
        double to_percent = 100 * base->cores / point->cores;
        point->speedup = speedup_of(study, point->cores, point->wall_s);
        point->speedup_low = point->speedup / slack;
        point->speedup_high = point->speedup * slack;
        point->efficiency_percent = to_percent * point->speedup;
        point->efficiency_low_percent = to_percent * point->speedup_low;
        point->efficiency_high_percent = to_percent * point->speedup_high;
        point->lost_s = point->core_s * (1 - point->efficiency_percent / 100);

        AUTO(table_free) struct table losses = losses_measure(base, point, study->request.is_weak);
        for (int cause = 0; cause < CAUSES; cause++) {
            TABLE_EACH (const struct spending, lost, &losses)
                point->causes_s[cause] += lost->seconds[cause];
            point->causes_percent[cause] = 100 * point->causes_s[cause] / point->core_s;
        }
        if (point == last) {
            study->lines = losses_sheet(&losses, point, catalogue, false);
            study->functions = losses_sheet(&losses, point, catalogue, true);
        }
    }
}

// Runs that lacked cores tell of the machine, and not of the program.
static void predict(struct study *study)
{
    const struct point *base = SHEET_ROWS(point, &study->points);
    AUTO(vec_free) VEC(struct measurement) sound = {0};
    POINTS_EACH(point, study)
    if (point->crowded == 0)
        VEC_PUSH(&sound, (struct measurement){point->cores, point->wall_s, point->wall_error_s});
    if (!sound.count || base->crowded != 0 || study->stranger)
        return;
    double most = sound.items[sound.count - 1].cores;
    double cores = study->request.predicted_cores > 0 ? study->request.predicted_cores : 2 * most;
    struct forecast forecast = fit_predict(sound.items, sound.count, cores);
    if (isnan(forecast.low_s) || cores <= most)
        return;
    double slack = exp(base->wall_error_s / base->wall_s), to_percent = 100 * base->cores / cores;
    double speedup = speedup_of(study, cores, forecast.wall_s);
    double low = speedup_of(study, cores, forecast.high_s) / slack;
    double high = speedup_of(study, cores, forecast.low_s) * slack;
    sheet_add(&study->predictions,
              &(struct prediction){cores, forecast.wall_s, forecast.low_s, forecast.high_s, speedup, low,
                                   high, to_percent * speedup, to_percent * low, to_percent * high});
}

struct study study_new(const struct scale_trial *trials, size_t count, const struct catalogue *catalogue,
                       const struct study_request *request)
{
    struct study study = {*request, .points = SHEET_OF(point, NULL, point_fields),
                          .predictions = SHEET_OF(prediction, NULL, prediction_fields)};
    for (size_t i = 0; i < count; i++)
        if (!trials[i].problem)
            VEC_PUSH(&study.trials, &trials[i]);
    add_points(&study);
    VEC_EACH (trial, &study.trials)
        if (!marks_agree((*trial)->marks, study.trials.items[0]->marks))
            study.stranger = *trial;
    if (study.points.row_count) {
        add_errors(&study);
        compare_points(&study, catalogue);
        predict(&study);
        study.outcome = study_conclude(&study);
    }
    study.warnings = study_doubt(&study, trials, count);
    return study;
}

void study_free(struct study *study)
{
    struct sheet *sheets[] = {&study->outcome, &study->points,    &study->predictions,
                              &study->lines,   &study->functions, &study->warnings};
    for (size_t i = 0; i < COUNT_OF(sheets); i++)
        sheet_free(sheets[i]);
    vec_free(&study->trials);
}
