#include "job/probe/mpi_abi.h"

#include "base/compiler.h"
#include "job/probe/lookup.h"

#include <fnmatch.h>
#include <stddef.h>

// clang-format off
static const struct abi open_mpi = {
    .handle_mask = UINT64_MAX, .in_place = 1, .proc_null = -2, .cartesian = 1, .graph = 2,
    .status_bytes = 24, .error_offset = 8, .error_in_status = 18, .error_pending = 19, .name = "Open MPI"};
static const struct abi mpich = {
    .handle_mask = UINT32_MAX, .world = 0x44000000, .byte = 0x4c00010d, .in_place = UINT64_MAX,
    .status_ignore = 1, .proc_null = -1, .cartesian = 2, .graph = 1,
    .no_type = 0x0c000000, .no_communicator = 0x04000000, .no_message = 0x6c000000,
    .status_bytes = 20, .error_offset = 16, .error_in_status = 17, .error_pending = 18, .name = "MPICH"};
static const struct abi standard = {
    .handle_mask = UINT64_MAX, .world = 0x101, .byte = 0x247, .in_place = 1,
    .proc_null = -3, .cartesian = 211, .graph = 212,
    .no_type = 0x200, .no_communicator = 0x100, .no_message = 0x129,
    .status_bytes = 32, .error_offset = 8, .error_in_status = 19, .error_pending = 18, .name = "standard"};
// clang-format on

// A program that names one of the library's objects has its own copy, which the library then uses too.
static uint64_t object_named(const struct link_map *module, const char *name)
{
    void *copy = lookup_in(_r_debug.r_map, name);
    return (uint64_t)(copy ? copy : lookup_in(module, name));
}

// A library's makers change this name when they change its ABI. Empty if it has none.
static const char *soname_of(const struct link_map *module)
{
    const char *names = lookup_table(module, DT_STRTAB);
    for (const Elf64_Dyn *entry = module->l_ld; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_SONAME)
            return names + entry->d_un.d_val;
    return "";
}

// A handle of the wrong ABI ends the job, so both the soname and a symbol that the ABI needs must fit. What a
// library lacks proves nothing: Intel MPI's libmpi.so.12 has the standard ABI's functions, and no Comm_f2c.
static const struct abi *recognise(const struct link_map *module)
{
    static const struct {
        const char *soname, *symbol;
        const struct abi *abi;
    } known[] = {
        {"libmpi_abi.so.1", "PMPI_Abi_get_version", &standard},
        // MPICH 5.0.0. Drafts of that ABI had this soname too, but the function came only with MPI 5.0.
        {"libmpi_abi.so.0", "PMPI_Abi_get_fortran_booleans", &standard},
        {"libmpi*.so.20", "ompi_mpi_comm_world", &open_mpi},   // 2.0 and 2.1
        {"libmpi*.so.40", "ompi_mpi_comm_world", &open_mpi},   // 3.0 to 5.0
        {"libmpi_ibm.so.3", "ompi_mpi_comm_world", &open_mpi}, // Spectrum MPI
        // Fujitsu's is built on Open MPI 4, and has its ABI: see identify_abi in MPI.jl's MPIPreferences.
        {"libmpi.so.0", "FJMPI_Topology_get_dimension", &open_mpi},
        {"libmpi*.so.12", "MPIR_Dup_fn", &mpich}, // all of the MPICH ABI initiative
        {"libmpi.so.0", "MPIR_Dup_fn", &mpich},   // MVAPICH 4
    };
    const char *soname = soname_of(module);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (fnmatch(known[i].soname, soname, 0) == 0 && lookup_in(module, known[i].symbol))
            return known[i].abi;
    return NULL;
}

// Open MPI's handles are the addresses of its objects.
static bool find_objects(const struct link_map *module, struct abi *found)
{
    found->world = object_named(module, "ompi_mpi_comm_world");
    found->byte = object_named(module, "ompi_mpi_byte");
    found->no_type = object_named(module, "ompi_mpi_datatype_null");
    found->no_communicator = object_named(module, "ompi_mpi_comm_null");
    found->no_message = object_named(module, "ompi_message_no_proc");
    return found->byte && found->no_type && found->no_communicator && found->no_message;
}

bool mpi_abi_of(const struct link_map *module, struct abi *abi)
{
    const struct abi *known = recognise(module);
    if (!known)
        return false;
    struct abi found = *known;
    if (known == &open_mpi && !find_objects(module, &found))
        return false;
    *abi = found;
    return true;
}
