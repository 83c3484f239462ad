// Slow ways to fill or go through a table, in Python and R. Each is known by a package's function on the
// stack.
#include "analysis/findings/loops/line_words.h"
#include "analysis/findings/loops/loop_text.h"
#include "analysis/findings/rules/rules.h"
#include "core/match.h"

#include <string.h>

struct idiom {
    struct {
        const char *name, *package; // a pattern, for the name without its class; a part of its file's path
    } functions[2];
    bool runs_own_code; // which then counts too, as far as the interpreter's time goes
    bool (*fits)(struct evidence *evidence, uint32_t own_frame); // or null
    double least_interpreted; // the share of its time that must be the interpreter's
    const char *word;         // a pattern for one that the user's line must have; or null
};

static bool is_of_idiom(const struct profile *profile, const struct function *function,
                        const struct idiom *idiom)
{
    const char *name = profile_string(profile, function->name), *dot = strrchr(name, '.');
    name = dot && function->language == LANGUAGE_PYTHON ? dot + 1 : name;
    const char *path = cell_file(profile, function->file).text ?: "";
    for (size_t i = 0; i < COUNT_OF(idiom->functions) && idiom->functions[i].name; i++)
        if (strstr(path, idiom->functions[i].package) && fits_pattern(name, idiom->functions[i].name))
            return true;
    return false;
}

static const char *line_of(const struct evidence *evidence, uint32_t frame)
{
    return source_line_text(evidence->analysis, profile_frame(evidence->analysis->profile, frame)) ?: "";
}

// By stack, the user's line that led to the idiom; 0 outside it. Null if the job never was in it.
static uint32_t *find_callers(struct evidence *evidence, const struct idiom *idiom)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) bool *marks = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *marks);
    bool has_any = false;
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        has_any |= marks[id] = is_of_idiom(profile, profile_function(profile, id), idiom);
    uint32_t *callers = has_any ? alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *callers) : NULL;
    for (uint32_t id = 1; callers && id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        uint32_t own_frame = analysis->stacks[id].own_frame;
        if (own_frame != stack->frame || idiom->runs_own_code)
            callers[id] = callers[stack->parent];
        if (!callers[id] && own_frame && marks[stack_tip(profile, id)->function] &&
            (!idiom->fits || idiom->fits(evidence, own_frame)) &&
            (!idiom->word || has_word_like(line_of(evidence, own_frame), idiom->word)))
            callers[id] = own_frame;
    }
    return callers;
}

// Where the work for each row is a long native call, the rows are not what is slow.
static bool weigh(struct evidence *evidence, const struct idiom *idiom, struct finding *finding,
                  double *cpu_s)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    const struct activities *activities = evidence_activities(evidence);
    AUTO(alloc_free) uint32_t *callers = activities->has_scripts ? find_callers(evidence, idiom) : NULL;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    double interpreter_s = 0;
    for (uint32_t id = 1; callers && id < profile_count(profile, ROW_STACK); id++) {
        double time_s = callers[id] ? (double)analysis->stacks[id].self_us / 1e6 : 0;
        const struct function *tip = profile_function(profile, stack_tip(profile, id)->function);
        line_vote_add(&vote, callers[id], time_s);
        if (!(tip->flags & FUNCTION_PRIMITIVE) &&
            tip->module == profile_function(profile, activities->stacks[id].script_function)->module)
            interpreter_s += time_s;
    }
    *cpu_s = vote.total_s;
    return finding_weigh_vote(finding, evidence, &vote, 0.2) &&
           interpreter_s >= idiom->least_interpreted * vote.total_s;
}

static bool judge_idiom(struct evidence *evidence, const struct idiom *idiom, struct finding *finding,
                        const char *doing, const char *advice)
{
    double cpu_s;
    if (!weigh(evidence, idiom, finding, &cpu_s))
        return false;
    finding->text =
        text_format("%.0f%% of the CPU time goes to %s.", evidence_percent(evidence, cpu_s), doing);
    finding->advice = text_copy(advice);
    return true;
}

// An apply over the columns makes a call for each, and those are few.
static bool may_be_by_rows(struct evidence *evidence, uint32_t frame)
{
    const char *line = line_of(evidence, frame);
    size_t length = strcspn(line, "\n");
    return parentheses_left_open(line) > 0 ||
           (memmem(line, length, "axis", 4) && !memmem(line, length, "axis=0", 6));
}

bool judge_pandas_apply(struct evidence *evidence, struct finding *finding)
{
    static const struct idiom idiom = {{{"apply_series_generator", "/pandas/"}}, true, may_be_by_rows, 0.5};
    return judge_idiom(
        evidence, &idiom, finding, "DataFrame.apply, which calls your function for each row",
        "Call the function once, on whole columns: f(df) in place of df.apply(f, axis=1). In it, "
        "use np.where for `if`, and NumPy's functions for those of math.");
}

bool judge_pandas_iterrows(struct evidence *evidence, struct finding *finding)
{
    static const struct idiom idiom = {{{"iterrows", "/pandas/"}}};
    return judge_idiom(evidence, &idiom, finding, "DataFrame.iterrows, which makes a Series of each row",
                       "Compute with whole columns, as in (df.a * df.b).sum(). If you need the loop, write "
                       "`for row in df.itertuples()`, and row.a for row['a'].");
}

bool judge_polars_map(struct evidence *evidence, struct finding *finding)
{
    static const struct idiom idiom = {{{"map_@(elements|rows)", "/polars/"}}};
    return judge_idiom(
        evidence, &idiom, finding, "handing each value from Polars to a Python function",
        "Write it as an expression, such as pl.col('x').sqrt() + 1. Or give map_batches a function "
        "that takes the whole column.");
}

static bool is_rowwise(struct evidence *evidence, uint32_t frame)
{
    return stage_is_rowwise(evidence->analysis, profile_frame(evidence->analysis->profile, frame));
}

bool judge_dplyr_rowwise(struct evidence *evidence, struct finding *finding)
{
    static const struct idiom idiom = {{{"@(mutate|summari[sz]e|filter)", "<dplyr>"}}, true, is_rowwise, 0.5};
    return judge_idiom(
        evidence, &idiom, finding, "a stage that rowwise() runs once for each row",
        "Remove rowwise(), and use functions that take whole columns: pmax and pmin for max and "
        "min, ifelse for `if`, and rowSums or rowMeans for sum or mean.");
}

static bool grows_in_loop(struct evidence *evidence, uint32_t frame)
{
    return evidence_looping(evidence)[frame] && line_rebuilds_variable(line_of(evidence, frame));
}

static bool is_in_loop(struct evidence *evidence, uint32_t frame)
{
    return evidence_looping(evidence)[frame];
}

bool judge_sparse_insert(struct evidence *evidence, struct finding *finding)
{
    static const struct idiom idiom = {{{"_insert_many", "/scipy/sparse/"}}, false, is_in_loop};
    return judge_idiom(evidence, &idiom, finding,
                       "adding elements to a CSR or CSC matrix, which rebuilds the whole matrix each time",
                       "Create it with scipy.sparse.lil_matrix, and call .tocsr() once after the loop.");
}

bool judge_growing_table(struct evidence *evidence, struct finding *finding)
{
    static const struct idiom in_r = {{{"rbind", "<base>"}, {"bind_rows", "<dplyr>"}}, false, grows_in_loop};
    static const struct idiom in_pandas = {{{"concat", "/pandas/"}}, false, grows_in_loop};
    static const struct idiom in_numpy = {
        {{"array_concatenate", ""}, {"@(append|[vh]stack)", "/numpy/"}}, false, grows_in_loop};
    static const char doing[] = "adding rows to a table in a loop, which copies the whole table each time";
    return judge_idiom(
               evidence, &in_r, finding, doing,
               "Keep the pieces in a list, with pieces[[i]] <- ..., and call do.call(rbind, pieces) once "
               "after the loop.") ||
           judge_idiom(
               evidence, &in_pandas, finding, doing,
               "Keep the pieces in a list, with pieces.append(...), and call pd.concat(pieces) once after "
               "the loop.") ||
           judge_idiom(
               evidence, &in_numpy, finding, doing,
               "Keep the pieces in a list, with pieces.append(...), and join them once after the loop, "
               "with np.vstack(pieces) or np.hstack(pieces).");
}

// These all take whole arrays. Where the package's own Python is much of their time, each call gets very
// little. The user's line must make the call, since other functions of a package use them too.
bool judge_one_at_a_time(struct evidence *evidence, struct finding *finding)
{
    static const struct {
        const char *name, *package, *title, *way;
        const char *word; // in the source, if that is not the name
    } calls[] = {
        {"__[gs]etitem__", "/pandas/core/indexing.py", "pandas' loc, iloc or at",
         "whole columns, as in df['c'] = df.a * df.b, or df.loc[labels] with a list", "?(i)@(loc|at)"},
        {"@(sel|isel|interp)", "/xarray/", "xarray's selection",
         "all the points, as in data.sel(x=xr.DataArray(xs), y=xr.DataArray(ys))"},
        {"@(?(log)@(p[dm]f|cdf|sf)|ppf|rvs)", "/scipy/stats/", "a distribution of scipy.stats",
         "an array, as in norm.pdf(values) or norm.rvs(size=count)"},
        {"predict?(_proba)", "/sklearn/", "scikit-learn's predict", "all the rows, as in model.predict(X)"},
        {"@(contains|covers|intersects|within|distance)", "/shapely/", "Shapely",
         "an array of geometries, as in shapely.contains(polygon, points)"},
        {"@(scatter|plot)", "/matplotlib/axes/", "Matplotlib",
         "all the data: ax.scatter(xs, ys) for points, or a LineCollection for lines"},
        {"@(subs|evalf)", "/sympy/", "SymPy's subs or evalf",
         "an array: f = sympy.lambdify(symbols, expression) takes one, and gives numbers"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct idiom idiom = {
            {{calls[i].name, calls[i].package}}, false, is_in_loop, 0.2, calls[i].word ?: calls[i].name};
        AUTO(text_free)
        char *doing = text_format("%s, called in a loop with little data each time", calls[i].title);
        AUTO(text_free)
        char *advice = text_format("If no call needs the result of an earlier one, make one call with %s.",
                                   calls[i].way);
        if (judge_idiom(evidence, &idiom, finding, doing, advice))
            return true;
    }
    return false;
}

// zlib takes deflate_slow for levels 4 to 9 (configuration_table in its deflate.c).
bool judge_slow_compression(struct evidence *evidence, struct finding *finding)
{
    static const struct idiom idiom = {{{"deflate_slow", ""}}};
    return judge_idiom(
        evidence, &idiom, finding, "compressing with zlib, at level 4 or more",
        "If a slightly larger file is acceptable, use level 1: complevel=1 in netCDF4, compression_opts=1 in "
        "h5py, compresslevel=1 in Python's gzip, or compression = 1 in R's gzfile. Where no level can be "
        "set, turn compression off.");
}
