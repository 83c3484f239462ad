#include "analysis/scaling/advice.h"

#include "analysis/diff/likeness.h"
#include "analysis/figures.h"
#include "analysis/scaling/fit.h"
#include "analysis/scaling/losses.h"
#include "core/alloc.h"

#include <string.h>

// Beyond this, the first point is so slow that every efficiency is too high to go by.
static const double most_starved_base_percent = 10;

char *shape_text(struct shape shape)
{
    if (shape.ranks > 1 && shape.threads > 1)
        return text_format("%u ranks of %u threads", shape.ranks, shape.threads);
    if (shape.ranks > 1 || !shape.threads)
        return text_format("%u %s", shape.ranks, plural(shape.ranks, "rank", "ranks"));
    return text_format("%u %s", shape.threads, plural(shape.threads, "thread", "threads"));
}

static const struct point *last_point(const struct study *study)
{
    return SHEET_ROWS(point, &study->points) + study->points.row_count - 1;
}

// The most cores that are still efficient enough, and in strong scaling faster than fewer.
static const struct point *choose_point(const struct study *study)
{
    const struct point *chosen = SHEET_ROWS(point, &study->points);
    SHEET_EACH (point, point, &study->points)
        if (point->efficiency_percent >= study->request.efficiency_percent &&
            point->speedup > chosen->speedup)
            chosen = point;
    return chosen;
}

static void append_request(struct buffer *out, const struct study *study, const struct point *chosen)
{
    const struct point *base = SHEET_ROWS(point, &study->points);
    buffer_format(out, "Ask for %.0f %s: ", chosen->cores, plural(chosen->cores, "core", "cores"));
    if (last_point(study)->ranks > 1)
        buffer_format(out, "--ntasks=%.0f%s", chosen->ranks, chosen->threads > 1 ? " " : "");
    if (last_point(study)->ranks == 1 || chosen->threads > 1)
        buffer_format(out, "--cpus-per-task=%.0f", chosen->threads);
    if (chosen != base && !study->request.is_weak)
        buffer_format(out, ". That is %.2f times as fast as %.0f, at %.0f%% efficiency.", chosen->speedup,
                      base->cores, chosen->efficiency_percent);
    else if (chosen != base)
        buffer_format(out, ". That has %.0f%% efficiency.", chosen->efficiency_percent);
    else
        buffer_text(out, ".");
    if (chosen->efficiency_low_percent < study->request.efficiency_percent - 10)
        buffer_format(out, " But the noise allows %.0f%%: use a larger --repeat to be sure.",
                      chosen->efficiency_low_percent);
}

static void append_beyond(struct buffer *out, const struct study *study, const struct point *chosen)
{
    const struct point *next = chosen + 1;
    const struct prediction *prediction = SHEET_ROWS(prediction, &study->predictions);
    double least = study->request.efficiency_percent;
    if (chosen == last_point(study)) {
        if (study->predictions.row_count && prediction->efficiency_high_percent < least)
            buffer_format(out, " On %.0f, it is predicted to fall below %.0f%%.", prediction->cores, least);
        else
            buffer_format(out, " More may pay too: measure %.0f.", 2 * chosen->cores);
    } else if (next->crowded != 0) {
        buffer_format(out, " More may pay too: measure %.0f again, on free cores.", next->cores);
    } else if (next->efficiency_percent >= least) {
        buffer_format(out, " With %.0f ranks, it is no faster.", next->ranks);
    } else {
        buffer_format(out, " On %.0f, the efficiency is %.0f%%, which is below %.0f%%%s.", next->cores,
                      fmin(next->efficiency_percent, least - 1), least,
                      next->efficiency_high_percent >= least ? ", but by less than the noise" : "");
    }
}

// Of a loss that is outside the noise.
static void append_remedy(struct buffer *out, const struct study *study)
{
    static const double least_percent = 5;
    static const char *const remedies[CAUSES] = {
        [CAUSE_SERIAL] = "Make that part parallel, or shorter.",
        [CAUSE_IMBALANCE] = "Share the work out more evenly, or in smaller pieces.",
        [CAUSE_COMMUNICATION] = "Exchange data less often, or give each core more work.",
        [CAUSE_WAITING] = "Let the workers share fewer locks and files.",
        [CAUSE_WORK] = "The cores may compete for memory or caches, or repeat each other's work.",
        [CAUSE_STARTUP] = "A longer run would lose less: measure with an input of the real size."};
    const struct point *point = last_point(study);
    enum cause cause = 0;
    for (enum cause other = 0; other < CAUSES; other++)
        cause = point->causes_s[other] > point->causes_s[cause] ? other : cause;
    if (point->crowded != 0 || !remedies[cause] || point->efficiency_high_percent >= 100 ||
        point->causes_percent[cause] < least_percent)
        return;
    const struct loss *worst = SHEET_ROWS(loss, &study->lines);
    SHEET_EACH (loss, loss, &study->lines)
        worst = loss->causes_s[cause] > worst->causes_s[cause] ? loss : worst;
    buffer_format(out, "On %.0f cores, the largest loss is %s: %s s of the %s s", point->cores,
                  cause_name(cause), figure_seconds(point->causes_s[cause] / point->cores).text,
                  figure_seconds(point->wall_s).text);
    if (worst && *worst->function != '[' && worst->causes_s[cause] > point->causes_s[cause] / 2) {
        bool is_where_ranks_wait = cause == CAUSE_IMBALANCE && worst->causes_s[CAUSE_COMMUNICATION] > 0;
        buffer_format(out, "%s %s", is_where_ranks_wait ? ". The ranks wait mostly" : ", mostly",
                      worst->file ? "at " : "in ");
        if (worst->file)
            figure_append_place(out, worst->file, worst->line);
        else
            buffer_text(out, worst->function);
    }
    buffer_format(out, ". %s", remedies[cause]);
}

struct sheet study_conclude(const struct study *study)
{
    static const struct field fields[] = {COLUMN(study_outcome, command, FIELD_TEXT),
                                          COLUMN(study_outcome, scaling, FIELD_TEXT),
                                          COLUMN(study_outcome, losses_cores, FIELD_INTEGER),
                                          COLUMN(study_outcome, recommended_cores, FIELD_INTEGER),
                                          COLUMN(study_outcome, recommended_ranks, FIELD_INTEGER),
                                          COLUMN(study_outcome, recommended_threads, FIELD_INTEGER),
                                          COLUMN(study_outcome, remedy, FIELD_TEXT),
                                          COLUMN(study_outcome, advice, FIELD_TEXT),
                                          {0}};
    const struct point *base = SHEET_ROWS(point, &study->points), *chosen = choose_point(study);
    struct study_outcome outcome = {last_point(study)->trials[0]->command,
                                    study->request.is_weak ? "weak" : "strong",
                                    last_point(study)->cores,
                                    NAN,
                                    NAN,
                                    NAN};
    struct buffer remedy = {0}, advice = {0};
    if (chosen == base && chosen == last_point(study)) {
        buffer_text(&advice, "One count cannot tell how many cores to ask for.");
    } else if (study->stranger) {
        buffer_text(&advice, "Runs of different programs cannot tell how many cores to ask for.");
    } else if (base->starved_percent > most_starved_base_percent ||
               (chosen == base && chosen[1].crowded != 0)) {
        buffer_text(&advice,
                    "These runs cannot tell how many cores to ask for. Measure again, on free cores.");
    } else {
        outcome.recommended_cores = chosen->cores;
        outcome.recommended_ranks = chosen->ranks;
        outcome.recommended_threads = chosen->threads;
        append_remedy(&remedy, study);
        append_request(&advice, study, chosen);
        append_beyond(&advice, study, chosen);
    }
    struct sheet sheet = SHEET_OF(study_outcome, NULL, fields);
    outcome.remedy = sheet_keep(&sheet, remedy.bytes).text;
    outcome.advice = sheet_keep(&sheet, advice.bytes).text;
    sheet_add(&sheet, &outcome);
    return sheet;
}

static void doubt_cores(const struct point *point, const char *shape, struct sheet *sheet)
{
    const struct scale_trial *trial = point->trials[0];
    if (trial->allowed_cores < point->cores)
        warning_add(
            sheet, "cores",
            text_format("With %s, there were fewer free cores than asked for: the job could use only %g.",
                        shape, trial->allowed_cores));
    else if (point->crowded != 0)
        warning_add(
            sheet, "cores",
            text_format("With %s, there were fewer free cores than asked for: %.0f%% of the core time "
                        "went to waiting for one.",
                        shape, point->starved_percent));
    else if (point->dropped_runs > 0)
        warning_add(
            sheet, "cores",
            text_format("With %s, %.0f of %.0f runs had fewer free cores than asked for, and %s left out.",
                        shape, point->dropped_runs, point->dropped_runs + point->runs,
                        plural(point->dropped_runs, "is", "are")));
    else if (trial->shares_cores)
        warning_add(
            sheet, "smt",
            text_format("With %s, some ran on the two halves of one physical core, which slows their work.",
                        shape));
}

// Timing may hide a worker in one run, so the run that saw most speaks for all.
static void doubt_shape(const struct point *point, const char *shape, struct sheet *sheet)
{
    struct shape asked = point->trials[0]->asked, seen = {0};
    for (size_t run = 0; run < (size_t)point->runs; run++)
        seen = shape_cores(point->trials[run]->seen) > shape_cores(seen) ? point->trials[run]->seen : seen;
    double share = shape_cores(seen) / point->cores;
    if (asked.ranks && seen.ranks != asked.ranks && (share < 0.75 || point->ranks != asked.ranks))
        warning_add(sheet, "count",
                    text_format("%u %s asked for, but %u ran. Check the place of {} in the command.",
                                asked.ranks, plural(asked.ranks, "rank was", "ranks were"), seen.ranks));
    else if (share < 0.75 || share > 1.5)
        warning_add(sheet, "count",
                    text_format("With %s, %u worked side by side%s. If the program has an option for that, "
                                "give it {} as the value.",
                                shape, seen.threads, seen.ranks > 1 ? " in a rank" : ""));
}

static void doubt_likeness(const struct study *study, struct sheet *sheet)
{
    const struct scale_trial *first = study->trials.items[0], *cpu = first, *unsampled = first;
    bool is_stale = false;
    VEC_EACH (trial, &study->trials) {
        is_stale |= (*trial)->is_stale;
        cpu = strcmp((*trial)->cpu_model, first->cpu_model) != 0 ? *trial : cpu;
        unsampled = (*trial)->unsampled > unsampled->unsampled ? *trial : unsampled;
    }
    if (study->stranger)
        warning_add(sheet, "programs",
                    text_format("The programs differ: %s ran `%.80s`, and %s ran `%.80s`.", first->path,
                                first->command, study->stranger->path, study->stranger->command));
    if (cpu != first)
        warning_add(sheet, "cpu",
                    text_format("The CPUs differ: %s, and %s.", first->cpu_model, cpu->cpu_model));
    if (is_stale)
        warning_add(sheet, "stale",
                    text_copy("A source file is newer than its binary, so its lines may have moved."));
    if (unsampled->unsampled > 0.25)
        warning_add(sheet, "unsampled",
                    text_format("Much of the CPU time has no samples, so serial code may be taken for "
                                "imbalance. `sonde report %s` tells why.",
                                unsampled->path));
}

struct sheet study_doubt(const struct study *study, const struct scale_trial *trials, size_t count)
{
    struct sheet sheet = warnings_new();
    for (const struct scale_trial *trial = trials; trial < trials + count; trial++)
        if (trial->problem)
            warning_add(&sheet, "left-out", text_format("%s is left out: %s.", trial->path, trial->problem));
    SHEET_EACH (point, point, &study->points) {
        bool is_one_rank = point->cores == 1 && last_point(study)->ranks > 1;
        AUTO(text_free)
        char *shape = shape_text(is_one_rank ? (struct shape){.ranks = 1} : point->trials[0]->shape);
        doubt_cores(point, shape, &sheet);
        doubt_shape(point, shape, &sheet);
    }
    if (study->trials.count)
        doubt_likeness(study, &sheet);
    if (study->request.predicted_cores > 0 && !study->predictions.row_count && !study->stranger)
        warning_add(
            &sheet, "prediction",
            text_format("There is no prediction for %.0f cores: it needs %d smaller counts that had free "
                        "cores, and no larger one.",
                        study->request.predicted_cores, FIT_FEWEST_COUNTS));
    return sheet;
}
