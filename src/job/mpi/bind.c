// Puts the wrappers between the job and its MPI.
//
// The probe defines no symbol of MPI's, so the loader binds everything as it would without us. Then each slot
// that leads to the real MPI, or to a tool in front of it, is pointed at a wrapper. Slots that lead to serial
// stubs, and weak ones that found nothing, stay as they are.
#include "job/agent/lookup.h"
#include "job/mpi/callers.h"
#include "job/mpi/imports.h"
#include "job/mpi/library.h"
#include "job/mpi/state.h"

// The loader's lock guards these.
static const struct link_map *library, *last_permanent;

static void note_twin(void *found, const struct import *import)
{
    *(bool *)found |= import->name[0] == 'P';
}

static bool imports_twins(const struct link_map *link)
{
    struct image image;
    bool found = false;
    if (image_of(link, &image))
        imports_visit(&image, "MPI_", note_twin, &found);
    return found;
}

// The first to define a name among those that the program started with, which every look-up sees; or null.
static const struct link_map *permanent_definer(const char *name)
{
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next) {
        if (lookup_in(link, name))
            return link;
        if (link == last_permanent)
            break;
    }
    return NULL;
}

static void *find_next(const char *name)
{
    const struct link_map *first = permanent_definer(name);
    bool is_tool = first && first != library && imports_twins(first);
    return lookup_in(is_tool ? first : library, name);
}

// Whether the loader is sure to choose `next`, whichever libraries the importer can see.
static bool will_resolve_to(const char *name, const void *next)
{
    const struct link_map *first = permanent_definer(name);
    if (first)
        return lookup_in(first, name) == next;
    bool is_defined = false;
    for (const struct link_map *link = last_permanent; link; link = link->l_next) {
        const void *definition = lookup_in(link, name);
        if (definition && definition != next)
            return false;
        is_defined |= definition != NULL;
    }
    return is_defined;
}

static void rebind(void *image, const struct import *import)
{
    struct way *way = way_named(import->name);
    if (!way)
        return;
    if (!way->next)
        way->next = (mpi_code *)find_next(import->name);
    void *next = (void *)way->next;
    if (next && (import->is_lazy ? will_resolve_to(import->name, next) : *import->slot == next))
        import_replace(image, import, (void *)way->wrapper);
}

static void bind_module(const struct link_map *link)
{
    struct image image;
    if (link == library || !image_of(link, &image))
        return;
    bool is_tool = link->l_prev && lookup_in(link, "MPI_Finalize");
    callers_add(is_tool ? CALLER_RELAY : caller_kind_by_path(link->l_name), image.start, image.end);
    imports_visit(&image, "MPI_", rebind, &image);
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
bool sonde_probe_hook(const struct probe_api *agent, const struct link_map *link,
                      const struct link_map *last_of_program)
{
    process.agent = agent;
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
