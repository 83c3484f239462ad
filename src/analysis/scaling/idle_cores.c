// The core time in which no thread did anything is charged to the code that the idle cores waited for.
// With t threads in each of r ranks:
//
//     a second of one thread's code      leaves t - 1 cores idle: serial
//     a second in an MPI call            does too: they count as that call
//     a second of one rank's code        leaves (r - 1) t cores waiting in MPI: serial
//     all other idling, and MPI waiting  is imbalance, at the lines where the shares were uneven
//
// None of them takes more than is left, so the rows always add up.
#include "analysis/scaling/books.h"

static double sum_of_causes(const struct books *books, size_t offset)
{
    double sum = 0;
    for (size_t cause = 0; cause < CAUSES; cause++)
        sum += sum_of(books, offset + cause * sizeof(double));
    return sum;
}

// Gives out seconds in proportion to a cell, but at most `most` for each second of it. Returns what is left.
static double share_out(const struct books *books, double seconds, enum cause cause, size_t offset,
                        double most)
{
    double whole = sum_of(books, offset), each = whole > 0 ? fmin(most, seconds / whole) : 0;
    QUERY_EACH (core_time_row, row, books->query)
        row->seconds[cause] += each * *cell_at(row, offset);
    return fmax(0, seconds - each * whole);
}

static void stretch_mpi(const struct books *books, double factor)
{
    QUERY_EACH (core_time_row, row, books->query) {
        row->late_s *= factor;
        for (int cause = 0; cause < CAUSES; cause++)
            row->mpi_s[cause] *= factor;
    }
}

// There may be more threads than cores. Those that wait needed none, so their time goes first.
static void cut_to_fit(const struct books *books, double used_s, double room_s)
{
    double waits_s = sum_of(books, OF(seconds[CAUSE_WAITING])) + sum_of(books, OF(seconds[CAUSE_NO_CORE]));
    double kept_waits = waits_s > 0 ? fmax(0, 1 - (used_s - room_s) / waits_s) : 0;
    double kept = kept_waits > 0 ? 1 : room_s / (used_s - waits_s);
    QUERY_EACH (core_time_row, row, books->query)
        for (int cause = 0; cause < CAUSES; cause++)
            row->seconds[cause] *= cause == CAUSE_WAITING || cause == CAUSE_NO_CORE ? kept_waits : kept;
    stretch_mpi(books, kept);
}

static void charge_idle_threads(const struct books *books)
{
    const struct leader *leader = &books->leaders[1];
    double others = books->threads - 1, room_s = books->threads * books->analysis->job.rank_wall_us / 1e6;
    double late_s = sum_of(books, OF(late_s)), mpi_s = late_s + sum_of_causes(books, OF(mpi_s));
    double idle_s = room_s - mpi_s - sum_of_causes(books, OF(seconds));
    if (idle_s < 0) {
        cut_to_fit(books, room_s - idle_s, room_s);
        return;
    }
    // Behind a script that calls a launcher, the "threads" are ranks, and idle only until those start.
    bool are_ranks = leader->mpi_processes > 1;
    double lone_s = sum_of(books, OF(lone_thread_s)), leading_s = leader->mpi_threads == 1 ? mpi_s : 0;
    if (are_ranks) {
        double serial_s = fmin(late_s, others * lone_s);
        share_out(books, serial_s, CAUSE_SERIAL, OF(lone_thread_s), others);
        QUERY_EACH (core_time_row, row, books->query)
            row->late_s *= late_s > 0 ? 1 - serial_s / late_s : 0;
        *unplaced(books, CAUSE_STARTUP) += idle_s;
        return;
    }
    double following = lone_s + leading_s > 0 ? fmin(others, idle_s / (lone_s + leading_s)) : 0;
    stretch_mpi(books, leading_s > 0 ? 1 + following : 1);
    idle_s = share_out(books, idle_s - following * leading_s, CAUSE_SERIAL, OF(lone_thread_s), following);
    idle_s = share_out(books, idle_s, CAUSE_IMBALANCE, OF(uneven_threads_s), others > 0 ? 2 : 0);
    idle_s = share_out(books, idle_s, CAUSE_IMBALANCE, OF(shared_s), others);
    *unplaced(books, CAUSE_WAITING) += idle_s;
}

// A rank that starts late or ends early holds its cores all the same.
static void charge_idle_ranks(const struct books *books)
{
    const struct totals *job = &books->analysis->job;
    for (uint32_t id = 1; id <= job->rank_count; id++) {
        double absent_us = job->wall_us - (double)job->ranks[id].wall_us;
        double before_us = fmin(absent_us, (double)job->ranks[id].offset_us);
        *unplaced(books, CAUSE_STARTUP) += books->threads * before_us / 1e6;
        row_of_frame(books, 0)->late_s += books->threads * (absent_us - before_us) / 1e6;
    }
    double late_s = sum_of(books, OF(late_s));
    late_s = share_out(books, late_s, CAUSE_SERIAL, OF(lone_rank_s), (books->ranks - 1) * books->threads);
    late_s = share_out(books, late_s, CAUSE_IMBALANCE, OF(uneven_ranks_s), 2 * books->threads);
    // If the totals are even, and some other rank is late in each step, only the calls that wait are known.
    share_out(books, late_s, CAUSE_IMBALANCE, OF(late_s), 1);
}

void charge_idle_cores(const struct books *books)
{
    charge_idle_threads(books);
    charge_idle_ranks(books);
}
