// Adds up what the threads did, by place.
#include "analysis/scaling/core_time.h"

#include "analysis/mpi/calls.h"
#include "analysis/scaling/books.h"
#include "analysis/threads/waits.h"
#include "analysis/workers/givers.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

#include <string.h>

static void books_free(struct books *books)
{
    alloc_free(&books->leaders);
    table_free(&books->thread_loads);
    table_free(&books->rank_loads);
}

static struct core_time_row *row_of_stack(const struct books *books, uint32_t stack)
{
    const struct stack_sharing *shared = &books->sharing->stacks[stack];
    uint32_t own = books->analysis->stacks[stack].own_frame;
    uint32_t function = own ? profile_frame(books->analysis->profile, own)->function : shared->function;
    return query_row(books->query, &(struct core_time_key){own, function, own ? shared->caller : 0});
}

static void add_load(struct table *loads, struct load load)
{
    ((struct load *)table_upsert(loads, &load, NULL))->work_s += load.work_s;
}

static void add_deed(struct books *books, const struct sample *sample, enum cause cause, double seconds)
{
    const struct stack_sharing *shared = &books->sharing->stacks[sample->stack];
    struct core_time_row *row = row_of_stack(books, sample->stack);
    uint32_t index = table_index(&books->query->rows, row);
    uint32_t rank = rank_of_thread(books->analysis->profile, sample->thread);
    row->seconds[cause] += seconds;
    *(shared->is_of_one_thread ? &row->lone_thread_s : &row->shared_s) += seconds;
    if (!shared->is_of_one_thread && cause == CAUSE_WORK)
        add_load(&books->thread_loads, (struct load){index, rank, sample->thread, seconds});
    uint32_t process = profile_thread(books->analysis->profile, sample->thread)->process;
    if (!row->key.own_frame && cause == CAUSE_WORK &&
        (!books->analysis->threads[sample->thread].is_main || books->sharing->family[process].parent))
        row->helping_s += seconds;
    if (sample->thread != books->leaders[rank].thread)
        return;
    if (shared->is_of_one_rank)
        row->lone_rank_s += seconds;
    else
        add_load(&books->rank_loads, (struct load){index, 0, rank, seconds});
}

// With one thread, a library works under the user's line. Its workers' time must go to the same line.
static void move_work_to_givers(const struct books *books)
{
    double helping_s = sum_of(books, OF(helping_s)), charged_s = 0, shared_s = 0, lone_s = 0;
    AUTO(vec_free) charge_list charges = charge_work(books->analysis);
    VEC_EACH (charge, &charges)
        charged_s += charge->weight_us / 1e6;
    double moved_s = fmin(helping_s, charged_s);
    if (moved_s <= 0)
        return;
    QUERY_EACH (core_time_row, row, books->query) {
        if (row->helping_s <= 0)
            continue;
        double gone = row->helping_s * moved_s / helping_s / row->seconds[CAUSE_WORK];
        shared_s += gone * row->shared_s;
        lone_s += gone * row->lone_thread_s;
        row->seconds[CAUSE_WORK] *= 1 - gone;
        row->shared_s *= 1 - gone;
        row->lone_thread_s *= 1 - gone;
        row->uneven_threads_s *= 1 - gone;
    }
    VEC_EACH (charge, &charges) {
        struct core_time_row *row = row_of_frame(books, charge->own_frame);
        double part = charge->weight_us / 1e6 / charged_s;
        row->seconds[CAUSE_WORK] += part * moved_s;
        row->shared_s += part * shared_s;
        row->lone_thread_s += part * lone_s;
    }
}

// A thread's time with no core counts as far as the thread works: one that spins delays nothing.
static void add_samples(struct books *books)
{
    static const enum cause causes[] = {[DEED_WORK] = CAUSE_WORK,
                                        [DEED_WAIT] = CAUSE_WAITING,
                                        [DEED_RUNTIME] = CAUSE_COMMUNICATION,
                                        [DEED_MPI] = CAUSE_COMMUNICATION};
    const struct analysis *analysis = books->analysis;
    double starved_s = 0;
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        const struct thread_account *thread = &analysis->threads[sample->thread];
        double seconds;
        enum deed deed = deed_of(books->sharing, sample, &seconds);
        bool is_counted = books->leaders[rank_of_thread(analysis->profile, sample->thread)].mpi_threads;
        if (deed == DEED_NONE || (deed == DEED_MPI && is_counted))
            continue;
        add_deed(books, sample, causes[deed], seconds);
        if (sample->state == STATE_RUNNING && thread->sampled_us)
            starved_s += seconds * (double)thread->starved_us / (double)thread->sampled_us;
    }
    *unplaced(books, CAUSE_NO_CORE) += starved_s;
    double unsampled_s = fmax(0, analysis->cpu_us - analysis->sampled_us) / 1e6;
    *unplaced(books, CAUSE_WORK) += unsampled_s;
    row_of_frame(books, 0)->shared_s += unsampled_s;
}

static void add_waits(const struct books *books)
{
    AUTO(sheet_free) struct sheet waits = query_run(books->analysis, &wait_stacks_table);
    SHEET_EACH (wait_row, wait, &waits) {
        uint32_t stack = (uint32_t)wait->key.stack;
        if (wait->delay_s <= 0 || wait->key.site.state == STATE_SLEEP ||
            stack_waits_for_team(books->sharing, stack) ||
            books->sharing->activities->stacks[stack].kind == ACTIVITY_OPENMP)
            continue;
        const struct stack_sharing *shared = &books->sharing->stacks[stack];
        struct core_time_row *row = row_of_stack(books, stack);
        row->seconds[CAUSE_WAITING] += wait->delay_s;
        row->lone_thread_s += shared->is_of_one_thread ? wait->delay_s : 0;
        row->lone_rank_s += shared->is_of_one_rank ? wait->delay_s : 0;
    }
}

// The last rank to come to MPI_Finalize waits for none, so its time there is what the ending takes.
static double shortest_finalize_s(const struct analysis *analysis)
{
    double least_s = INFINITY;
    TALLIES_EACH (id, &analysis->tallies, TALLY_MPI_SITE)
        if (strcmp(profile_string(analysis->profile, profile_tally(analysis->profile, id)->name),
                   "MPI_Finalize") == 0)
            least_s = fmin(least_s, (double)tallies_get(&analysis->tallies, id, SITE_TIME) / 1e9);
    return least_s;
}

static void add_mpi(const struct books *books)
{
    AUTO(sheet_free) struct sheet sites = query_run(books->analysis, &mpi_sites_table);
    SHEET_EACH (mpi_call_row, site, &sites) {
        struct core_time_row *row = row_of_call(books, site->key.frame, site->key.name);
        double late_s = site->is_split ? fmin(site->waiting_s, site->time_s) : 0;
        if (strcmp(site->function, "MPI_Finalize") == 0)
            late_s = fmax(0, site->time_s - site->calls * shortest_finalize_s(books->analysis));
        enum cause cause = site->role == MPI_ROLE_STARTS_OR_ENDS         ? CAUSE_STARTUP
                           : strstr(site->function, "MPI_File_") != NULL ? CAUSE_WAITING
                                                                         : CAUSE_COMMUNICATION;
        row->late_s += late_s;
        row->mpi_s[cause] += site->time_s - late_s;
    }
}

// In each group, how long the others would wait for the member with most, beyond the noise of its samples.
static void weigh_loads(const struct books *books, const struct table *loads, double members, size_t offset)
{
    struct group {
        uint64_t row, group;
        double most_s, sum_s;
    };
    AUTO(table_free) struct table groups = TABLE_OF(struct group, most_s);
    TABLE_EACH (const struct load, load, loads) {
        struct group *group = table_upsert(&groups, &(struct group){load->row, load->group}, NULL);
        group->most_s = fmax(group->most_s, load->work_s);
        group->sum_s += load->work_s;
    }
    double period_s = analysis_period_us(books->analysis) / 1e6;
    TABLE_EACH (const struct group, group, &groups)
        *cell_at(table_row(&books->query->rows, (uint32_t)group->row), offset) +=
            fmax(0, members * (group->most_s - sqrt(group->most_s * period_s)) - group->sum_s);
}

static void emit(struct query *query)
{
    const struct core_time_request *request = query->argument;
    const struct analysis *analysis = query->analysis;
    if (!analysis->job.rank_count)
        return;
    AUTO(books_free)
    struct books books = {query,
                          analysis,
                          request->sharing,
                          request->cores_of_rank,
                          analysis->job.rank_count,
                          leaders_find(analysis),
                          TABLE_OF(struct load, work_s),
                          TABLE_OF(struct load, work_s)};
    add_samples(&books);
    weigh_loads(&books, &books.thread_loads, books.threads, OF(uneven_threads_s));
    weigh_loads(&books, &books.rank_loads, books.ranks, OF(uneven_ranks_s));
    move_work_to_givers(&books);
    add_waits(&books);
    add_mpi(&books);
    charge_idle_cores(&books);
}

static const char *name_of(struct query *query, const struct core_time_key *key)
{
    const struct function *function = profile_function(query->profile, key->function);
    const char *name = function_name(query->profile, key->function),
               *call = profile_string(query->profile, key->call);
    if (!key->call)
        return key->function ? name : "[no line]";
    if (!function->name || function->flags & (FUNCTION_UNNAMED | FUNCTION_MARKER))
        return call;
    return sheet_keep(&query->sheet, text_format("%s in %s", call, name)).text;
}

static bool describe(struct query *query, void *untyped)
{
    struct core_time_row *row = untyped;
    for (int cause = 0; cause < CAUSES; cause++)
        row->seconds[cause] += row->mpi_s[cause];
    row->place =
        place_of_frame(query->analysis, &query->sheet, profile_frame(query->profile, row->key.own_frame));
    row->place.function = name_of(query, &row->key);
    row->caller =
        place_of_frame(query->analysis, &query->sheet, profile_frame(query->profile, row->key.caller));
    return true;
}

static const struct field fields[] = {PLACE_COLUMNS(core_time_row), {0}};

const struct table_spec core_time_table = {NULL, fields, TYPED_ROWS(core_time_row), emit, describe};
