#include "mpi/library.h"

#include "agent/lookup.h"
#include "base/compiler.h"

#include <string.h>

struct abi abi;

static const struct abi open_mpi = {UINT64_MAX, .in_place = 1, .proc_null = -2, .cartesian = 1, .graph = 2};
static const struct abi mpich = {UINT32_MAX, 0x44000000, 0x4c00010d, UINT64_MAX, 1, -1, 2, 1};
static const struct abi standard = {UINT64_MAX, 0x101, 0x247, 1, 0, -3, 211, 212};

#define QUESTIONS(each)                                                                          \
    each(Initialized, int *) each(Finalized, int *) each(Type_size_x, mpi_word, int64_t *)       \
        each(Get_elements_x, mpi_word, mpi_word, int64_t *) each(Comm_rank, mpi_word, int *)     \
            each(Comm_size, mpi_word, int *) each(Comm_remote_size, mpi_word, int *)             \
                each(Comm_test_inter, mpi_word, int *) each(Comm_group, mpi_word, mpi_word *)    \
                    each(Comm_remote_group, mpi_word, mpi_word *) each(Group_free, mpi_word *)   \
                        each(Group_translate_ranks, mpi_word, int, const int *, mpi_word, int *) \
                            each(Topo_test, mpi_word, int *) each(Cartdim_get, mpi_word, int *)  \
                                each(Graph_neighbors_count, mpi_word, int, int *)                \
                                    each(Dist_graph_neighbors_count, mpi_word, int *, int *, int *)

static struct questions {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); // NOLINT(readability-identifier-naming)
    QUESTIONS(DECLARE)
} pmpi;

// A program that names one of the library's objects has its own copy, which the library then uses too.
static mpi_word object_named(const struct link_map *module, const char *name)
{
    void *copy = lookup_in(_r_debug.r_map, name);
    return (mpi_word)(copy ? copy : lookup_in(module, name));
}

// One vendor may ship two ABIs, so they are told apart by their names and symbols.
static bool identify(const struct link_map *module, struct abi *found)
{
    if (strstr(module->l_name, "libmpi_abi.") ||
        (lookup_in(module, "PMPI_Comm_fromint") && !lookup_in(module, "PMPI_Comm_f2c"))) {
        *found = standard;
    } else if (lookup_in(module, "ompi_mpi_comm_world")) {
        *found = open_mpi;
        found->world = object_named(module, "ompi_mpi_comm_world");
        found->byte = object_named(module, "ompi_mpi_byte");
    } else if (lookup_in(module, "MPIR_Dup_fn")) {
        *found = mpich;
    }
    return found->handle_mask != 0;
}

bool library_adopt(const struct link_map *module)
{
    struct abi found = {0};
    struct questions questions;
    size_t missing = 0;
#define FIND(name, ...) missing += !(questions.name = lookup_in(module, "PMPI_" #name));
    QUESTIONS(FIND)
    if (missing || !identify(module, &found))
        return false;
    abi = found;
    pmpi = questions;
    return true;
}

bool library_has_world(void)
{
    int has_started = 0, has_ended = 0;
    pmpi.Initialized(&has_started);
    pmpi.Finalized(&has_ended);
    return has_started && !has_ended;
}

uint64_t library_type_bytes(mpi_word type)
{
    int64_t bytes = 0;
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
    else
        pmpi.Dist_graph_neighbors_count(communicator, &unused, &count, &unused);
    return count;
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
