#include "job/agent/modules.h"

#include "base/clock.h"
#include "job/agent/agent.h"
#include "job/agent/counts/gprof.h"
#include "job/agent/generated.h"
#include "job/agent/loader_hooks.h"
#include "job/agent/scripts.h"
#include "job/probe/lookup.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_MODULES = 4096, LOCK_ATTEMPTS = 1000, MISSES_BETWEEN_CLOCK_READS = 16 };

#define LEAST_SEARCH_INTERVAL_NS (250 * NS_PER_MS)

struct module {
    _Atomic uint64_t start, size; // of its code; the size is 0 while the slot is free
    struct unwind_tables tables;
    const struct link_map *link; // null while the slot is free
    uint64_t dynamic;
    uint32_t seen_in_scan;
    bool is_permanent, was_initialised;
    bool is_open; // dlopen named it, and dlclose has not yet: so it cannot go with another library
};

LARGE_BSS struct rule_cache modules_rule_cache;

// Readers take no lock. One that sees a slot change gets a wrong address, which it reads through the kernel.
// Every process touches its start, so it comes before all that is LARGE_BSS.
static __attribute__((section(".bss.first"))) struct {
    atomic_bool is_locked;
    _Atomic uint32_t count, misses;
    uint32_t scans, used_slots;
    uint64_t searched_ns;
    const struct link_map *last_permanent; // libraries that come later are listed after it
    struct channel_writer writer;
    struct module slots[MAX_MODULES];
} modules;

struct scan {
    struct channel_writer *writer;
    uint32_t tid;
    bool is_first, list_is_still;
    uint32_t likely_slot;
    struct memory checked;
};

static struct module *module_at(uint64_t address)
{
    struct module *end = modules.slots + atomic_load_explicit(&modules.count, memory_order_acquire);
    for (struct module *module = modules.slots; module < end; module++) {
        uint64_t size = atomic_load_explicit(&module->size, memory_order_acquire);
        if (address - atomic_load_explicit(&module->start, memory_order_relaxed) < size)
            return module;
    }
    return NULL;
}

// A relative name is made absolute now, before the job changes its folder.
static bool read_path(struct scan *scan, const struct link_map *link, char *path)
{
    // Where the loader is run as a command, the kernel takes that for the program, and loads no other.
    if (!link->l_prev && agent_auxiliary(AT_BASE)) {
        long length = SYSCALL(readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1);
        path[MAX(length, 0)] = 0;
        return length > 0;
    }
    uint64_t name = (uint64_t)(link->l_prev ? link->l_name : agent_arguments()[0]);
    if (!memory_read_string(&scan->checked, name, path, PATH_MAX))
        return false;
    if (path[0] == '/')
        return true;
    long length = SYSCALL(getcwd, path, PATH_MAX);
    if (length <= 0)
        return false;
    path[length - 1] = '/';
    return memory_read_string(&scan->checked, name, path + length, PATH_MAX - (size_t)length);
}

static const char *path_of(struct scan *scan, const struct link_map *link)
{
    // Under the lock. Even pthread_exit loads a library, on the smallest stack.
    static LARGE_BSS char path[PATH_MAX];
    bool is_vdso = link->l_prev && link->l_addr == agent_auxiliary(AT_SYSINFO_EHDR);
    if (is_vdso || (scan->list_is_still && link->l_prev && link->l_name[0] == '/'))
        return link->l_name;
    return read_path(scan, link, path) ? path : "";
}

static void report_module(struct scan *scan, const struct link_map *link, const struct loaded_module *loaded)
{
    const char *path = path_of(scan, link);
    struct stat file = {0};
    if (!loaded->build_id_size)
        SYSCALL(newfstatat, AT_FDCWD, path, &file, 0);

    struct module_record *record =
        agent_reserve(scan->writer, RECORD_MODULE, sizeof *record + strlen(path) + 1);
    if (!record)
        return;
    record->module = *loaded;
    record->inode = file.st_ino;
    record->size_bytes = (uint64_t)file.st_size;
    record->modified_ns = timespec_ns(file.st_mtim);
    record->is_program = !link->l_prev;
    memcpy(record->path, path, strlen(path) + 1);
    agent_commit(scan->writer, &record->record, scan->tid);
}

static void remove_module(struct scan *scan, struct module *module)
{
    uint64_t size = atomic_exchange(&module->size, 0);
    module->link = NULL;
    modules.used_slots--;
    rule_cache_forget(&modules_rule_cache, module->start, module->start + size);
    scripts_unload(module->start);
    gprof_unload(module->start, size);
    struct unload_record *record = agent_reserve(scan->writer, RECORD_UNLOAD, sizeof *record);
    if (record) {
        record->start = module->start;
        agent_commit(scan->writer, &record->record, scan->tid);
    }
}

// Frees the slots of what lay where the new module does, and returns a free one.
static struct module *make_room(struct scan *scan, const struct loaded_module *loaded)
{
    struct module *free_slot = NULL, *end = modules.slots + modules.count;
    for (struct module *module = modules.slots; module < end; module++) {
        if (module->link && !module->is_permanent && module->start < loaded->end &&
            loaded->start < module->start + module->size)
            remove_module(scan, module);
        if (!module->link && !free_slot)
            free_slot = module;
    }
    return free_slot || modules.count == MAX_MODULES ? free_slot : &modules.slots[modules.count++];
}

// Null if it has no code, or there is no room.
static struct module *add_module(struct scan *scan, const struct link_map *address,
                                 const struct link_map *link)
{
    // While the loader waits for us, nothing is unmapped. So one check serves the whole page.
    uint64_t headers = link->l_prev ? link->l_addr : agent_auxiliary(AT_PHDR);
    if (scan->list_is_still)
        memory_set_steady(&scan->checked, headers, (headers | (SMALLEST_PAGE_BYTES - 1)) + 1);
    struct loaded_module loaded;
    bool found = link->l_prev ? loaded_module_at(&scan->checked, headers, &loaded)
                              : loaded_module_from(&scan->checked, headers, agent_auxiliary(AT_PHNUM),
                                                   link->l_addr, &loaded);
    struct module *module = found && loaded.dynamic == (uint64_t)link->l_ld ? make_room(scan, &loaded) : NULL;
    if (!module)
        return NULL;
    modules.used_slots++;
    report_module(scan, link, &loaded);
    if (scan->list_is_still) {
        scripts_notice(scan->writer, scan->tid, link, &loaded);
        generated_notice(link);
    }
    module->tables = (struct unwind_tables){.index = loaded.unwind_index, .code_start = loaded.start};
    // Linkers put the tables last in their segment, after constants of any size.
    if (scan->is_first) {
        module->tables.steady_start = MAX(loaded.tables_start, since(MEMORY_STEADY_BYTES, loaded.tables_end));
        module->tables.steady_end = loaded.tables_end;
    }
    module->link = address;
    module->dynamic = loaded.dynamic;
    module->seen_in_scan = modules.scans;
    module->is_permanent = scan->is_first;
    module->is_open = false;
    // One that is found in mid-load cannot be searched for symbols, so its start-up code must list it anew.
    module->was_initialised = !scan->list_is_still;
    module->start = loaded.start;
    module->size = loaded.end - loaded.start;
    return module;
}

static bool has_room(void)
{
    if (modules.used_slots == MAX_MODULES)
        channel_note(&agent.channel, NOTE_TOO_MANY_MODULES, 0);
    return modules.used_slots < MAX_MODULES;
}

// The slots are mostly in the loader's order, so the search starts at the last hit.
static struct module *module_of(struct scan *scan, const struct link_map *address)
{
    for (uint32_t count = modules.count, tried = 0; tried < count; tried++) {
        if (modules.slots[scan->likely_slot].link == address)
            return &modules.slots[scan->likely_slot];
        scan->likely_slot = scan->likely_slot + 1 < count ? scan->likely_slot + 1 : 0;
    }
    return NULL;
}

// The loader may give a freed link to another library.
static struct module *known_module(struct scan *scan, const struct link_map *address,
                                   const struct link_map *link)
{
    struct module *module = module_of(scan, address);
    if (!module || module->dynamic == (uint64_t)link->l_ld)
        return module;
    remove_module(scan, module);
    return NULL;
}

// Brings all the slots in line with the loader's list. Another thread may be freeing its links, so they are
// read through the kernel.
static void scan_list(struct scan *scan)
{
    struct memory_source own = scan->checked.source;
    modules.scans++;
    struct link_map link;
    const struct link_map *address = modules.last_permanent;
    for (int links = 0; address; links++, address = link.l_next) {
        if (links > 2 * MAX_MODULES ||
            own.fetch(own.context, (uint64_t)address, &link, sizeof link) < sizeof link)
            return;
        struct module *module = known_module(scan, address, &link) ?: add_module(scan, address, &link);
        if (module)
            module->seen_in_scan = modules.scans;
    }
    for (struct module *module = modules.slots; module < modules.slots + modules.count; module++)
        if (module->link && !module->is_permanent && module->seen_in_scan != modules.scans)
            remove_module(scan, module);
}

// One dlopen appends to the list the library that it names, and then those that this needs (glibc's
// elf/dl-object.c). So only the list's end is new, back to the library that has code at `address`.
static void scan_end_of_list(struct scan *scan, uint64_t address)
{
    const struct link_map *link = modules.last_permanent;
    while (link->l_next)
        link = link->l_next;
    struct module *first = NULL;
    for (; link != modules.last_permanent; link = link->l_prev) {
        if (!has_room())
            return;
        if (!known_module(scan, link, link))
            first = add_module(scan, link, link);
        else if (module_at(address))
            break;
    }
    if (first)
        first->is_open = true;
}

static bool begin_scan(struct scan *scan, int attempts, bool list_is_still)
{
    if (!agent_is_on())
        return false;
    while (atomic_exchange_explicit(&modules.is_locked, true, memory_order_acquire)) {
        if (--attempts <= 0)
            return false;
        SYSCALL(nanosleep, &(struct timespec){.tv_nsec = 10000}, NULL);
    }
    *scan = (struct scan){&modules.writer, (uint32_t)SYSCALL(gettid), .list_is_still = list_is_still};
    memory_open(&scan->checked, memory_of_thread(scan->tid), 0, 0);
    return true;
}

static void end_scan(void)
{
    atomic_store_explicit(&modules.is_locked, false, memory_order_release);
}

void modules_start(struct channel_writer *writer)
{
    struct scan scan = {writer, agent.pid, .is_first = true, .list_is_still = true};
    memory_open(&scan.checked, memory_of_thread(scan.tid), 0, 0);
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next) {
        if (has_room())
            add_module(&scan, link, link);
        modules.last_permanent = link;
    }
}

void modules_after_fork(void)
{
    modules.writer = (struct channel_writer){0};
    modules.is_locked = false;
    generated_after_fork();
}

static void initialise(struct module *module)
{
    module->was_initialised = true;
    loader_hooks_run(module->link, modules.last_permanent);
}

void modules_initialising(uint64_t address)
{
    struct module *module = module_at(address);
    // A second start at one address: the library there was unloaded, by the C library itself, unseen.
    struct scan scan;
    if ((!module || (module->was_initialised && !module->is_permanent)) &&
        begin_scan(&scan, LOCK_ATTEMPTS, true)) {
        if (module && module->link)
            remove_module(&scan, module);
        scan_end_of_list(&scan, address);
        end_scan();
        module = module_at(address);
    }
    if (module)
        initialise(module);
}

void modules_initialise_rest(void)
{
    for (struct module *module = modules.slots; module < modules.slots + modules.count; module++)
        if (module->is_permanent && !module->was_initialised)
            initialise(module);
}

static bool is_unmapped(const struct module *module)
{
    return module->link && !module->is_permanent && !memory_is_readable(module->dynamic);
}

// A handle is the library's link. Unless that library goes, none does.
EXPORT int dlclose(void *library)
{
    int result = NEXT(dlclose)(library);
    struct scan scan;
    scan.likely_slot = 0;
    struct module *closed = module_of(&scan, library);
    if (closed)
        closed->is_open = false;
    if ((closed && !is_unmapped(closed)) || !begin_scan(&scan, LOCK_ATTEMPTS, false))
        return result;
    for (struct module *module = modules.slots; module < modules.slots + modules.count; module++)
        if (!module->is_open && is_unmapped(module))
            remove_module(&scan, module);
    end_scan();
    return result;
}

// Some libraries have no start-up code to announce them. Generated code is never found, hence the limit.
static bool may_search(void)
{
    if (atomic_fetch_add_explicit(&modules.misses, 1, memory_order_relaxed) % MISSES_BETWEEN_CLOCK_READS)
        return false;
    uint64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC);
    if (now_ns - modules.searched_ns < LEAST_SEARCH_INTERVAL_NS)
        return false;
    modules.searched_ns = now_ns;
    return true;
}

bool modules_hold(uint64_t pc)
{
    return module_at(pc) != NULL;
}

bool modules_find_tables(void *unused, uint64_t pc, struct unwind_tables *tables)
{
    (void)unused;
    const struct module *module = module_at(pc);
    if (!module && generated_find_tables(pc, tables))
        return true;
    struct scan scan;
    if (!module && may_search() && has_room() && begin_scan(&scan, 1, false)) {
        scan_list(&scan);
        end_scan();
        module = module_at(pc);
    }
    if (module)
        *tables = module->tables;
    return module != NULL;
}
