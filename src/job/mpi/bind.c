// Puts the wrappers between the job and its MPI.
//
// The probe defines no symbol of MPI's, so the loader binds everything as it would without us. Then each slot
// that leads to the real MPI, or to a tool in front of it, is pointed at a wrapper. Slots that lead to serial
// stubs, and weak ones that found nothing, stay as they are.
#include "job/mpi/callers.h"
#include "job/mpi/library.h"
#include "job/mpi/state.h"
#include "job/probe/imports.h"
#include "job/probe/lookup.h"

#include <dlfcn.h>
#include <string.h>

// The loader's lock guards these.
static const struct link_map *library, *last_permanent;

static void note_twin(void *found, const struct import *import)
{
    (void)import;
    *(bool *)found = true;
}

static bool imports_twins(const struct link_map *link)
{
    struct image image;
    bool found = false;
    if (image_of(link, &image))
        imports_visit(&image, (const char *const[]){"PMPI_", NULL}, note_twin, &found);
    return found;
}

static void *find_next(const char *name)
{
    const struct link_map *first = lookup_definer(last_permanent, name);
    bool is_tool = first && first != library && imports_twins(first);
    return lookup_in(is_tool ? first : library, name);
}

static void rebind(void *image, const struct import *import)
{
    struct way *way = way_named(import->name);
    if (!way)
        return;
    if (!way->next)
        way->next = (mpi_code *)find_next(import->name);
    void *next = (void *)way->next;
    if (next && import_leads_to(import, next, last_permanent))
        import_replace(image, import, (void *)way->wrapper);
}

// Julia finds a function by its name when it first calls it: see jl_dlsym in its dlload.c.
static void *find_for_julia(void *handle, const char *name)
{
    struct way *way = library ? way_named(name) : NULL;
    if (!way)
        return NEXT(dlsym)(handle, name); // as a tail call, since RTLD_DEFAULT depends on the caller
    void *found = NEXT(dlsym)(handle, name);
    if (!way->next)
        way->next = (mpi_code *)find_next(name);
    return found && found == (void *)way->next ? (void *)way->wrapper : found;
}

static void rebind_dlsym(void *image, const struct import *import)
{
    if (strcmp(import->name, "dlsym") == 0 && import_leads_to(import, (void *)NEXT(dlsym), last_permanent))
        import_replace(image, import, (void *)find_for_julia);
}

static void bind_module(const struct link_map *link)
{
    struct image image;
    if (link == library || !image_of(link, &image))
        return;
    bool is_tool = link->l_prev && lookup_in(link, "MPI_Finalize");
    callers_add(is_tool ? CALLER_RELAY : caller_kind_by_path(link->l_name), image.start, image.end);
    imports_visit(&image, (const char *const[]){"MPI_", "PMPI_", NULL}, rebind, &image);
    if (lookup_in(link, "ijl_load_and_lookup"))
        imports_visit(&image, (const char *const[]){"dlsym", NULL}, rebind_dlsym, &image);
}

static bool is_loaded(const struct link_map *wanted)
{
    const struct link_map *link = _r_debug.r_map;
    while (link && link != wanted)
        link = link->l_next;
    return link != NULL;
}

static void bind_all(void)
{
    for (size_t i = 0; i < function_count; i++) {
        function_read_letters(&functions[i]);
        functions[i].ways[0].next = functions[i].ways[1].next = NULL;
    }
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next)
        bind_module(link);
}

// A library that starts a second time was unloaded meanwhile. While one MPI is loaded, another is left alone.
EXPORT probe_hook sonde_probe_hook;
bool sonde_probe_hook(const struct link_map *link, const struct link_map *last_of_program)
{
    if (!probe_connect(PROBE_API_WHOLE))
        return false;
    last_permanent = last_of_program;
    if (library == link || !is_loaded(library))
        library = NULL;
    if (library) {
        bind_module(link);
    } else if (link->l_prev && library_adopt(link)) {
        library = link;
        bind_all();
    }
    return library == link;
}
