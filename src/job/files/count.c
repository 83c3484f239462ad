#include "job/files/count.h"

#include "base/hash.h"
#include "base/syscall.h"
#include "base/words.h"
#include "profile/rows.h"
#include "unwind/trace.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    MOST_FIRST_WALKS = 128, // that are made however little time a file has taken
    MOST_SITES = 1024,
    MOST_SITES_OF_ROW = 64,
    MOST_WALK_US = 100,
};

// The files of the system and pipes are used by nearly every short process, which must not pay for a first,
// cold walk. Later draws are spaced by so many times what they cost.
enum { FIRST_DUE_US = 3000, NAMELESS_DUE_US = 50000, LEAST_SPACING = 32, USUAL_SPACING = 512 };

struct file_site {
    struct file_site *next;
    uint64_t hash;
    volatile uint64_t *counters;
};

// Under the lock.
static struct {
    uint32_t rows, first_walks, sites;
} made;

static volatile uint64_t *add_tally(const struct path_node *node, uint32_t key)
{
    static LARGE_BSS char text[PATH_TEXT_BYTES];
    path_node_text(node, text);
    return files.agent->tally_apart(
        &(struct tally_request){.kind = TALLY_FILE, .key = key, .name = text, .forms = FILE_JOB_FORMS});
}

// A program such as cat has no line of the user's, and a shell script may start thousands.
static bool deserves_first_walk(const struct path_node *node)
{
    return node->parent && !(node->flags & PATH_SYSTEM) && made.first_walks < MOST_FIRST_WALKS &&
           (!files.is_system_program || *files.has_scripts);
}

// Under the lock.
static void add_row(struct path_node *node)
{
    struct file_row *row = node->value ?: files_take(sizeof *row);
    if (!row || row->image == files.image)
        return;
    uint64_t due_us = node->parent ? FIRST_DUE_US : NAMELESS_DUE_US;
    // After a fork, the counters are the parent's. What the collector was told still holds.
    *row = (struct file_row){.counters = (uint64_t *)add_tally(node, made.rows),
                             .key = made.rows,
                             .due_ticks = due_us * ticks_in_about_a_microsecond(),
                             .told_hash = row->told_hash};
    made.rows++;
    __atomic_store_n(&row->image, files.image, __ATOMIC_RELEASE);
    node->value = row;
}

struct file_row *file_row_add(struct path_node *node)
{
    AUTO(files_unlock) struct files_lock lock = files_lock();
    if (!lock.is_held)
        return NULL;
    add_row(node);
    return node->value;
}

// Under the lock. Null if there is no room.
static volatile uint64_t *find_site(struct file_row *row)
{
    static LARGE_BSS uint64_t frames[TRACE_MAX_FRAMES];
    uint32_t count = files.agent->capture_apart(frames, COUNT_OF(frames));
    uint64_t hash = hash_bytes(frames, count * sizeof *frames);
    for (const struct file_site *site = row->sites; site; site = site->next)
        if (site->hash == hash)
            return site->counters;
    bool has_room = count && made.sites < MOST_SITES && row->site_count < MOST_SITES_OF_ROW;
    struct file_site *site = has_room ? files_take(sizeof *site) : NULL;
    if (!site)
        return NULL;
    struct tally_request request = {.kind = TALLY_FILE_SITE,
                                    .key = row->key,
                                    .forms = FILE_SITE_FORMS,
                                    .frames = frames,
                                    .frame_count = count};
    *site = (struct file_site){row->sites, hash, files.agent->tally_apart(&request)};
    row->sites = site;
    row->site_count++;
    made.sites++;
    return site->counters;
}

// Returns the file's size, or 0. It asks only for what is cached, so it waits for no server (statx(2)).
static __attribute__((noinline)) uint64_t describe(struct file_row *row, int fd)
{
    struct statx file = {0};
    row->is_described = true;
    if (SYSCALL(statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &file) < 0)
        return 0;
    row->counters[FILE_DEVICE] = (uint64_t)file.stx_dev_major << 32 | file.stx_dev_minor;
    row->counters[FILE_MODE] = file.stx_mode & S_IFMT;
    return file.stx_size;
}

void file_row_draw(struct path_node *node, struct file_row *row, struct file_call call)
{
    bool moves_bytes = call.time < FILE_METADATA_TIME, is_due = row->undrawn_ticks >= row->due_ticks;
    bool is_first = deserves_first_walk(node) && (moves_bytes ? !row->has_moved_bytes : !row->drawn_ticks);
    bool needs_size = call.time == FILE_READ_TIME && (is_due || is_first);
    row->has_moved_bytes |= moves_bytes;
    row->is_described |= !node->parent;
    uint64_t start = ticks_now();
    uint64_t size_bytes = files.image && call.fd >= 0 && node->parent && (needs_size || !row->is_described)
                              ? describe(row, call.fd)
                              : 0;
    AUTO(files_unlock) struct files_lock lock = is_due || is_first ? files_lock() : (struct files_lock){0};
    if (!lock.is_held)
        return;
    made.first_walks += !is_due;
    // The line that first moves bytes says more than the one that opened the file, however long that took.
    uint64_t weight = row->undrawn_ticks + (is_first && moves_bytes ? row->drawn_ticks : 0);
    volatile uint64_t *site = find_site(row);
    if (site) {
        site[FILE_SITE_TIME] += weight;
        if (needs_size && size_bytes > site[FILE_SITE_LARGEST])
            site[FILE_SITE_LARGEST] = size_bytes;
    }
    row->drawn_ticks += row->undrawn_ticks + 1;
    row->undrawn_ticks = 0;
    // A walk that took long may just have lost its core.
    uint64_t cost = MIN(ticks_since(start), MOST_WALK_US * ticks_in_about_a_microsecond());
    row->due_ticks = MAX(LEAST_SPACING * cost, MIN(row->drawn_ticks, USUAL_SPACING * cost));
}

// The collector counts the distinct files. This filter spares it most of those that it has heard of.
static void tell_of(struct file_row *row, struct path_place place)
{
    static LARGE_BSS uint64_t recent[512];
    uint64_t *told = place.hash == place.node->path_hash || !row->told_hash
                         ? &row->told_hash
                         : &recent[place.hash % COUNT_OF(recent)];
    if (*told == place.hash || row->told_hash == place.hash || !files_is_own_process())
        return;
    struct file_record *record = files.agent->reserve(RECORD_FILE, sizeof *record);
    if (!record)
        return;
    record->key = row->key;
    record->path_hash = *told = place.hash;
    files.agent->commit(&record->record);
}

void count_call(struct path_place place, int fd, enum file_counter counter, bool has_failed, uint64_t ticks)
{
    struct file_row *row = file_row_of(place.node);
    if (!row)
        return;
    if (counter != FILE_METADATA_TIME)
        file_row_count(row, counter, 1);
    if (has_failed)
        file_row_count(row, FILE_FAILURES, 1);
    else if (place.hash && counter != FILE_METADATA_TIME)
        tell_of(row, place);
    enum file_counter time = counter == FILE_SYNCS ? FILE_SYNC_TIME : FILE_METADATA_TIME;
    file_row_spend(place.node, row, (struct file_call){ticks, fd, time});
}

// The kernel checks flags before it reads a path, so after other errors the pointer may be a bad one.
static bool follows_lookup(int error)
{
    static const uint8_t errors[] = {ENOENT, EACCES, EEXIST, ENOTDIR, EISDIR,    ELOOP,    EROFS, EMFILE,
                                     ENOSPC, EDQUOT, ESTALE, EIO,     ENOTEMPTY, ENOTCONN, EXDEV};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (error == errors[i])
            return true;
    return false;
}

// Such a name may stand for any file.
static bool is_descriptor_link(const char *path)
{
    return text_after(path, "/dev/std") || text_after(path, "/dev/fd/") || text_after(path, "/dev/tty") ||
           text_after(path, "/proc/self/fd/");
}

void count_path_call(struct path_call call, int fd, bool has_failed, uint64_t ticks)
{
    struct path_place place = {0};
    bool is_link = fd >= 0 && call.path && is_descriptor_link(call.path);
    if (is_link)
        place = descriptor_resolve(fd);
    else if (call.path && (!has_failed || follows_lookup(errno)))
        place = place_of_path(call.folder, call.path, call.is_written, add_row);
    if (fd >= 0 && !is_link)
        descriptor_set(fd, place);
    count_call(place, fd, call.counter, has_failed, ticks);
}

// It is forgotten first, since another thread may be given its number at once.
int count_close(int fd, int (*close_it)(void *), void *subject)
{
    struct path_place place = descriptor_known(fd);
    if (!place.node || !files.image)
        return close_it(subject);
    descriptor_forget(fd);
    // The child of a fork often closes what it has inherited and never used. That is not worth a row.
    const struct file_row *row = place.node->value;
    if (row && row->image != files.image)
        return close_it(subject);
    uint64_t start = ticks_now();
    int result = close_it(subject);
    count_call(place, -1, FILE_METADATA_TIME, result < 0, ticks_since(start));
    return result;
}
