#include "analysis/analysis.h"

#include "analysis/gpu/launch_stubs.h"
#include "analysis/place.h"
#include "analysis/query/growth.h"
#include "analysis/query/shelf.h"
#include "analysis/query/stretch.h"
#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/guess.h"
#include "profile/ownership.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted(const char *wanted, uint32_t number, const char *name)
{
    if (!wanted)
        return true;
    char *end;
    unsigned long wanted_number = strtoul(wanted, &end, 10);
    return *wanted && (strcmp(wanted, name) == 0 || (!*end && wanted_number == number));
}

static void account_for_processes(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    analysis->processes = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *analysis->processes);
    TABLE_EACH (const struct process_use, use, &profile->tables[ROW_PROCESS_USE]) {
        struct process_account *account = &analysis->processes[use->process];
        if (analysis_selects_time(analysis, profile_process(profile, use->process)->rank, use->time_us))
            account->cpu_us = since(account->use ? account->use->cpu_us : 0, account->cpu_us + use->cpu_us);
        account->use = use;
    }
    for (uint32_t id = 0; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(profile, id);
        const char *program = path_name(profile_string(profile, process->command));
        analysis->processes[id].is_selected = is_wanted(analysis->selection.process, process->pid, program);
    }
}

static void account_for_threads(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    analysis->threads = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *analysis->threads);
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE]) {
        struct thread_account *account = &analysis->threads[use->thread];
        if (analysis_selects_time(analysis, rank_of_thread(profile, use->thread), use->time_us)) {
            account->running_us += use->running_us;
            account->starved_us += use->starved_us;
        }
        account->end_us = use->time_us;
        account->name = use->name ? use->name : account->name;
        account->is_main |= use->is_main != 0;
        account->has_ended |= use->ended != THREAD_LIVES;
        account->was_cut_off |= use->ended == THREAD_CUT_OFF;
        account->is_accounted = true;
    }
    for (uint32_t id = 0; id < profile_count(profile, ROW_THREAD); id++) {
        const struct thread *thread = profile_thread(profile, id);
        struct thread_account *account = &analysis->threads[id];
        if (!account->has_ended)
            account->end_us = analysis->job.ranks[profile_process(profile, thread->process)->rank].wall_us;
        struct process_account *process = &analysis->processes[thread->process];
        if (account->was_cut_off && (!process->cut_off_us || account->end_us < process->cut_off_us))
            process->cut_off_us = account->end_us;
        account->is_selected = process->is_selected && is_wanted(analysis->selection.thread, thread->tid,
                                                                 profile_string(profile, account->name));
    }
}

static void select_regions(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    bool *is_selected = analysis->is_selected_region =
        alloc_zeroed(profile_count(profile, ROW_REGION), sizeof(bool));
    is_selected[0] = !analysis->selection.region;
    for (uint32_t id = 1; id < profile_count(profile, ROW_REGION); id++) {
        const struct region *region = profile_region(profile, id);
        is_selected[id] = is_selected[0] || is_selected[region->parent] ||
                          strcmp(profile_string(profile, region->name), analysis->selection.region) == 0;
    }
}

static void find_own_files(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    const char *directories = analysis->selection.own_directories.bytes;
    size_t size = analysis->selection.own_directories.size;
    if (!size) {
        directories = profile_string(profile, analysis->job.first_rank->own_directories);
        size = profile_string_size(profile, analysis->job.first_rank->own_directories);
    }
    analysis->is_own_file = alloc_zeroed(profile_count(profile, ROW_FILE), sizeof(bool));
    for (uint32_t id = 1; id < profile_count(profile, ROW_FILE); id++) {
        const struct file *file = profile_file(profile, id);
        analysis->is_own_file[id] = !(file->flags & FILE_MISSING) &&
                                    path_is_own(profile_string(profile, file->path), directories, size);
    }
}

static void find_libraries(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    analysis->known_kinds = alloc_zeroed(profile_count(profile, ROW_FUNCTION), 1);
    analysis->libraries = alloc_zeroed(profile_count(profile, ROW_MODULE), sizeof *analysis->libraries);
    for (uint32_t id = 0; id < profile_count(profile, ROW_MODULE); id++)
        analysis->libraries[id] = library_kind_of(module_path(profile, id));
}

enum code_kind function_kind(const struct analysis *analysis, uint32_t function)
{
    uint8_t *known = &analysis->known_kinds[function];
    if (!*known)
        *known = 1 + code_kind_of(function_name(analysis->profile, function),
                                  function_library(analysis, function));
    return *known - 1;
}

static enum spin spin_of(const struct analysis *analysis, uint32_t function)
{
    if (!(profile_function(analysis->profile, function)->flags & FUNCTION_SPINNING))
        return SPIN_NONE;
    enum code_kind kind = function_kind(analysis, function);
    return kind == CODE_TEAM_WAIT ? SPIN_FOR_TEAM : kind == CODE_GPU_SYNC ? SPIN_FOR_GPU : SPIN_OTHER;
}

// By function. A forked worker keeps its parent's frames, but no longer works for the line that started it.
static bool *find_worker_starts(const struct analysis *analysis)
{
    uint32_t count = profile_count(analysis->profile, ROW_FUNCTION);
    bool *starts = alloc_zeroed(count, sizeof *starts);
    for (uint32_t id = 1; id < count && profile_count(analysis->profile, ROW_PROCESS) > 2; id++)
        starts[id] = profile_function(analysis->profile, id)->language == LANGUAGE_PYTHON &&
                     function_kind(analysis, id) == CODE_WORKER_START;
    return starts;
}

// Returns, by stack, whether it reaches its thread's start.
static bool *trace_stacks(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint32_t count = profile_count(profile, ROW_STACK);
    analysis->stacks = alloc_zeroed(count, sizeof *analysis->stacks);
    bool *is_rooted = alloc_zeroed(count, sizeof *is_rooted);
    AUTO(alloc_free) bool *starts_worker = find_worker_starts(analysis);
    for (uint32_t id = 1; id < count; id++) {
        const struct stack *stack = profile_stack(profile, id);
        const struct frame *frame = profile_frame(profile, stack->frame);
        bool is_own =
            frame->line && analysis->is_own_file[frame->file] && !stack_ends_in_launch_stub(analysis, id);
        uint32_t caller = starts_worker[frame->function] ? 0 : stack_caller(analysis, id);
        analysis->stacks[id].own_frame = is_own ? stack->frame : analysis->stacks[caller].own_frame;
        analysis->stacks[id].starts_worker = starts_worker[frame->function];
        analysis->has_own_lines |= is_own;
        analysis->stacks[id].spin = spin_of(analysis, frame->function);
        is_rooted[id] = stack->parent
                            ? is_rooted[stack->parent]
                            : !(profile_function(profile, frame->function)->flags & FUNCTION_BROKEN);
    }
    return is_rooted;
}

static void add_up_samples(struct analysis *analysis, const bool *is_rooted)
{
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        if (!analysis_selects(analysis, sample))
            continue;
        if (sample->state != STATE_RUNNING) {
            analysis->threads[sample->thread].waiting_us += sample->weight;
            continue;
        }
        analysis->threads[sample->thread].sampled_us += sample->weight;
        analysis->processes[profile_thread(analysis->profile, sample->thread)->process].sampled_us +=
            sample->weight;
        analysis->stacks[sample->stack].self_us += sample->weight;
        analysis->sampled_us += (double)sample->weight;
        uint64_t spin_us = analysis->stacks[sample->stack].spin ? sample->weight : 0;
        analysis->threads[sample->thread].spin_us += spin_us;
        analysis->spin_us += (double)spin_us;
        analysis->sample_count += sample->count;
        analysis->skip_variance_ms2 += (double)sample->variance_ms2;
        analysis->rooted_count += is_rooted[sample->stack] ? sample->count : 0;
    }
}

// A parent's id is lower than its children's, so plain loops do the work of a recursive walk.
static void order_stacks(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct stack_account *stacks = analysis->stacks;
    uint32_t count = profile_count(profile, ROW_STACK);
    for (uint32_t id = count - 1; id > 0; id--) {
        struct stack_account *parent = &stacks[profile_stack(profile, id)->parent];
        stacks[id].total_us += stacks[id].self_us;
        stacks[id].size += stacks[id].size || stacks[id].self_us;
        parent->total_us += stacks[id].total_us;
        parent->size += stacks[id].size;
    }
    stacks[0].total_us += stacks[0].self_us;
    stacks[0].size++;

    analysis->preorder = alloc_zeroed(stacks[0].size, sizeof *analysis->preorder);
    AUTO(alloc_free) uint32_t *next_child_at = alloc_zeroed(count, sizeof *next_child_at);
    next_child_at[0] = 1;
    for (uint32_t id = 1; id < count; id++) {
        if (!stacks[id].size)
            continue;
        uint32_t *at = &next_child_at[profile_stack(profile, id)->parent];
        analysis->preorder[*at] = id;
        next_child_at[id] = *at + 1;
        *at += stacks[id].size;
    }
}

static double kernel_cpu_us(const struct analysis *analysis)
{
    if (!analysis_is_narrowed(analysis))
        return analysis->job.usage.user_us + analysis->job.usage.system_us;
    if (analysis->selection.region)
        return NAN;
    double sum_us = 0;
    if (analysis->selection.thread) {
        for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_THREAD); id++)
            sum_us += analysis->threads[id].is_selected ? (double)analysis->threads[id].running_us : 0;
    } else {
        for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_PROCESS); id++)
            sum_us += analysis->processes[id].is_selected ? (double)analysis->processes[id].cpu_us : 0;
    }
    return cell_nonzero(sum_us).number;
}

struct analysis *analysis_new(const struct profile *profile, const struct selection *selection)
{
    struct analysis *analysis = alloc_zeroed(1, sizeof *analysis);
    analysis->profile = profile;
    analysis->selection = *selection;
    analysis->job = totals_measure(profile);
    analysis->timeline = timeline_merge(profile, &analysis->job);
    stretch_select(analysis);
    analysis->source_lines = source_lines_index(profile);
    analysis->tallies = tallies_add_up(profile);
    analysis->history = history_new();
    analysis->shelf = shelf_new();
    analysis->counts = counts_measure(profile, &analysis->tallies,
                                      !analysis_is_narrowed(analysis) && !analysis->stretch.is_part);
    account_for_processes(analysis);
    account_for_threads(analysis);
    select_regions(analysis);
    find_own_files(analysis);
    analysis->is_launch_stub = launch_stubs_find(profile);
    find_libraries(analysis);
    AUTO(alloc_free) bool *is_rooted = trace_stacks(analysis);
    add_up_samples(analysis, is_rooted);
    order_stacks(analysis);
    analysis->kernel_cpu_us = kernel_cpu_us(analysis);
    analysis->cpu_us = fmax(analysis->kernel_cpu_us, analysis->sampled_us);
    return analysis;
}

void analysis_free(struct analysis **analysis)
{
    if (!*analysis)
        return;
    totals_free(&(*analysis)->job);
    table_free(&(*analysis)->timeline);
    table_free(&(*analysis)->source_lines);
    bins_free(&(*analysis)->slices);
    history_free(&(*analysis)->history);
    shelf_free(&(*analysis)->shelf);
    counts_free(&(*analysis)->counts);
    tallies_free(&(*analysis)->tallies);
    free((*analysis)->stacks);
    free((*analysis)->threads);
    free((*analysis)->processes);
    free((*analysis)->libraries);
    free((*analysis)->known_kinds);
    free((*analysis)->is_own_file);
    free((*analysis)->is_launch_stub);
    free((*analysis)->is_selected_region);
    free((*analysis)->preorder);
    alloc_free(analysis);
}

static struct error *refuse_name(const struct guess *guess, const char *complaint, const char *view)
{
    struct error *err = error_new("%s '%s'", complaint, guess->typed);
    return guess->name ? guess_offer(guess, "", err)
                       : error_append(err, "; `sonde report --%s` lists them", view);
}

struct error *analysis_check_selection(const struct analysis *analysis)
{
    const struct selection *selection = &analysis->selection;
    const struct profile *profile = analysis->profile;
    bool has_process = !selection->process, has_thread = !selection->thread;
    struct guess process = guess_for(selection->process ?: ""), thread = guess_for(selection->thread ?: ""),
                 region = guess_for(selection->region ?: "");
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS) && !has_process; id++) {
        has_process = analysis->processes[id].is_selected;
        guess_consider(&process, path_name(profile_string(profile, profile_process(profile, id)->command)));
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD) && !has_thread; id++) {
        has_thread = analysis->threads[id].is_selected;
        guess_consider(&thread, profile_string(profile, analysis->threads[id].name));
    }
    if (!memchr(analysis->is_selected_region, true, profile_count(profile, ROW_REGION))) {
        TABLE_EACH (const struct region, row, &profile->tables[ROW_REGION])
            guess_consider(&region, profile_string(profile, row->name));
        return refuse_name(&region, "no region is called", "regions");
    }
    if (!has_process)
        return refuse_name(&process, "no process has the pid or name", "processes");
    if (!has_thread)
        return refuse_name(&thread, "no thread has the tid or name", "threads");
    return stretch_check(analysis);
}
