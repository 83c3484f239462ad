#include "job/mpi/library.h"

#include "base/compiler.h"
#include "channel/mpi_counters.h"
#include "job/probe/lookup.h"

#include <stdatomic.h>
#include <string.h>

struct abi abi;

// clang-format off
#define QUESTIONS(each)                                                      \
    each(Initialized, int *)                                                 \
    each(Finalized, int *)                                                   \
    each(Get_version, int *, int *)                                          \
    each(Get_library_version, char *, int *)                                 \
    each(Error_class, int, int *)                                            \
    each(Request_free, mpi_word)                                             \
    each(Test_cancelled, mpi_word, int *)                                    \
    each(Type_size_x, mpi_word, int64_t *)                                   \
    each(Get_elements_x, mpi_word, mpi_word, int64_t *)                      \
    each(Comm_rank, mpi_word, int *)                                         \
    each(Comm_size, mpi_word, int *)                                         \
    each(Comm_remote_size, mpi_word, int *)                                  \
    each(Comm_test_inter, mpi_word, int *)                                   \
    each(Comm_group, mpi_word, mpi_word *)                                   \
    each(Comm_remote_group, mpi_word, mpi_word *)                            \
    each(Group_free, mpi_word *)                                             \
    each(Group_translate_ranks, mpi_word, int, const int *, mpi_word, int *) \
    each(Topo_test, mpi_word, int *)                                         \
    each(Cartdim_get, mpi_word, int *)                                       \
    each(Cart_shift, mpi_word, int, int, int *, int *)                       \
    each(Graph_neighbors_count, mpi_word, int, int *)                        \
    each(Dist_graph_neighbors_count, mpi_word, int *, int *, int *)
// clang-format on

static struct questions {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); // NOLINT(readability-identifier-naming)
    QUESTIONS(DECLARE)
} pmpi;

bool library_adopt(const struct link_map *module)
{
    struct questions questions;
    size_t missing = 0;
#define FIND(name, ...) missing += !(questions.name = lookup_in(module, "PMPI_" #name));
    QUESTIONS(FIND)
    if (missing || !mpi_abi_of(module, &abi))
        return false;
    pmpi = questions;
    return true;
}

EXPORT mpi_abi_namer sonde_probe_abi;
const char *sonde_probe_abi(void)
{
    return abi.name;
}

bool library_has_world(void)
{
    int has_started = 0, has_ended = 0;
    pmpi.Initialized(&has_started);
    pmpi.Finalized(&has_ended);
    return has_started && !has_ended;
}

static atomic_bool is_running, has_had_session;

void library_note_start_or_end(bool has_started_session)
{
    if (has_started_session)
        has_had_session = true;
    is_running = has_had_session || library_has_world();
}

// MPICH's handles tell their kind, which the null one of that kind has too, and whether they are valid.
static bool may_ask_about(mpi_word handle, mpi_word null)
{
    const mpi_word kind_bits = 0x3c000000, valid_bits = 0xc0000000;
    if (abi.handle_mask == UINT32_MAX && ((handle & kind_bits) != null || !(handle & valid_bits)))
        return false;
    return handle && handle != null && (is_running || library_has_world());
}

bool library_knows_communicator(mpi_word communicator)
{
    return may_ask_about(communicator, abi.no_communicator);
}

bool library_is_cancelled(mpi_word status)
{
    int answer = 0;
    pmpi.Test_cancelled(status, &answer);
    return answer;
}

int library_error_class(int error)
{
    int kind = 0;
    pmpi.Error_class(error, &kind);
    return kind;
}

// MPICH does so from 4.2 on, which is its first with MPI 4.1, and so do the MPIs that are built on it.
bool library_frees_after_failure(void)
{
    enum { LONGEST_VERSION_BYTES = 8192 };
    int major = 0, minor = 0, length = 0;
    char name[LONGEST_VERSION_BYTES] = "";
    pmpi.Get_version(&major, &minor);
    pmpi.Get_library_version(name, &length);
    return (major > 4 || (major == 4 && minor >= 1)) && (strstr(name, "PICH") || strstr(name, "Intel"));
}

void library_free_request(mpi_word handle_address)
{
    pmpi.Request_free(handle_address);
}

uint64_t library_type_bytes(mpi_word type)
{
    int64_t bytes = 0;
    if (may_ask_about(type, abi.no_type))
        pmpi.Type_size_x(type, &bytes);
    return (uint64_t)MAX(bytes, 0);
}

uint64_t library_received_bytes(mpi_word status)
{
    int64_t bytes = 0;
    pmpi.Get_elements_x(status, abi.byte, &bytes);
    return (uint64_t)MAX(bytes, 0);
}

int library_rank_in(mpi_word communicator)
{
    int rank = 0;
    pmpi.Comm_rank(communicator, &rank);
    return rank;
}

static bool joins_two_groups(mpi_word communicator)
{
    int answer = 0;
    pmpi.Comm_test_inter(communicator, &answer);
    return answer;
}

static int count_neighbours(mpi_word communicator)
{
    int topology = 0, count = 0, unused;
    pmpi.Topo_test(communicator, &topology);
    if (topology == abi.cartesian) {
        pmpi.Cartdim_get(communicator, &count);
        return 2 * count;
    }
    if (topology == abi.graph)
        pmpi.Graph_neighbors_count(communicator, library_rank_in(communicator), &count);
    else if (topology >= 0) // not MPI_UNDEFINED
        pmpi.Dist_graph_neighbors_count(communicator, &unused, &count, &unused);
    return count;
}

uint64_t library_absent_neighbours(mpi_word communicator)
{
    int topology = 0, dimensions = 0;
    pmpi.Topo_test(communicator, &topology);
    if (topology == abi.cartesian)
        pmpi.Cartdim_get(communicator, &dimensions);
    uint64_t absent = 0;
    for (int i = 0; i < MIN(dimensions, MOST_SIDES / 2); i++) {
        int below = 0, above = 0;
        pmpi.Cart_shift(communicator, i, 1, &below, &above);
        absent |= (uint64_t)((below == abi.proc_null) | (above == abi.proc_null) << 1) << 2 * i;
    }
    return absent;
}

int library_count_reached(mpi_word communicator, enum reach reach)
{
    if (reach == REACH_ONE)
        return 1;
    if (reach == REACH_NEIGHBOURS)
        return count_neighbours(communicator);
    int size = 0;
    bool is_remote = reach == REACH_PARTNERS && joins_two_groups(communicator);
    (is_remote ? pmpi.Comm_remote_size : pmpi.Comm_size)(communicator, &size);
    return size;
}

int library_world_rank(mpi_word communicator, int rank)
{
    if (!library_knows_communicator(communicator) ||
        rank >= library_count_reached(communicator, REACH_PARTNERS))
        return -1;
    if (communicator == abi.world)
        return rank;
    if (!library_has_world())
        return -1;
    mpi_word group = 0, world = 0;
    int world_rank = -1;
    (joins_two_groups(communicator) ? pmpi.Comm_remote_group : pmpi.Comm_group)(communicator, &group);
    pmpi.Comm_group(abi.world, &world);
    pmpi.Group_translate_ranks(group, 1, &rank, world, &world_rank);
    pmpi.Group_free(&group);
    pmpi.Group_free(&world);
    return world_rank;
}
