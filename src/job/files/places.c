#include "job/files/places.h"

#include "base/syscall.h"
#include "base/words.h"
#include "channel/files.h"
#include "job/files/state.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

struct descriptors descriptors;

static void *take_node(__attribute__((unused)) struct path_tree *owner, size_t bytes)
{
    return files_take(bytes);
}

static struct path_tree tree = {take_node};
static struct path_place working_directory;

static LARGE_BSS char kernel_path[PATH_MAX]; // under the lock

static void store(struct path_place *slot, struct path_place place)
{
    slot->hash = place.hash;
    __atomic_store_n(&slot->node, place.node, __ATOMIC_RELEASE);
}

// Under the lock.
static void remember(int fd, struct path_place place)
{
    unsigned index = (unsigned)fd / DESCRIPTORS_PER_CHUNK;
    if (!descriptor_slot(fd) && index < DESCRIPTOR_CHUNKS) {
        if (!descriptors.chunks)
            descriptors.chunks = files_take(DESCRIPTOR_CHUNKS * sizeof *descriptors.chunks);
        if (descriptors.chunks)
            descriptors.chunks[index] = files_take(DESCRIPTORS_PER_CHUNK * sizeof place);
    }
    struct path_place *slot = descriptor_slot(fd);
    if (slot)
        store(slot, place);
}

void descriptor_set(int fd, struct path_place place)
{
    if (place.node && !(files.image && files_is_own_process()))
        place = (struct path_place){0};
    struct path_place *slot = descriptor_slot(fd);
    if (LIKELY(slot)) {
        store(slot, place);
    } else if (place.node) {
        AUTO(files_unlock) struct files_lock lock = files_lock();
        if (lock.is_held)
            remember(fd, place);
    }
}

void descriptors_forget(unsigned first, unsigned last)
{
    last =
        MIN(last, (descriptors.chunks ? DESCRIPTORS_PER_CHUNK * DESCRIPTOR_CHUNKS : FIRST_DESCRIPTORS) - 1U);
    for (unsigned fd = first; fd <= last; fd++) {
        struct path_place *slot = descriptor_slot((int)fd);
        if (!slot)
            fd |= DESCRIPTORS_PER_CHUNK - 1;
        else if (slot->node)
            store(slot, (struct path_place){0});
    }
}

// The name of its row if it has no path, or none that matters; else null. See proc_pid_fd(5).
static const char *nameless(const char *path)
{
    if (*path == '/')
        return text_after(path, "/dev/pts/") || text_after(path, "/dev/tty") ? FILE_NAME_TERMINAL : NULL;
    return text_after(path, "pipe:")         ? FILE_NAME_PIPE
           : text_after(path, "socket:")     ? FILE_NAME_SOCKET
           : text_after(path, "anon_inode:") ? FILE_NAME_EVENTS
                                             : FILE_NAME_UNKNOWN;
}

// Under the lock, for what the kernel has put in `kernel_path`.
static struct path_place place_of_kernel_path(void)
{
    unsigned mode = PATH_MAY_ADD | PATH_IS_WRITTEN;
    const char *name = nameless(kernel_path);
    return name ? (struct path_place){path_tree_find_nameless(&tree, name, mode)}
                : path_tree_find(&tree, (struct path_place){0}, kernel_path, mode);
}

struct path_place descriptor_resolve(int fd)
{
    AUTO(files_unlock) struct files_lock lock = fd < 0 ? (struct files_lock){0} : files_lock();
    if (!lock.is_held)
        return (struct path_place){0};
    static const char folder[] = "/proc/self/fd/", deleted[] = " (deleted)";
    char text[sizeof folder + 10], *link = text + sizeof text - 1;
    *link = 0;
    int rest = fd;
    do
        *--link = (char)('0' + rest % 10);
    while (rest /= 10);
    link = memcpy(link - (sizeof folder - 1), folder, sizeof folder - 1);

    long length = SYSCALL(readlinkat, AT_FDCWD, link, kernel_path, sizeof kernel_path - 1);
    if (length < 0 && SYSCALL(fcntl, fd, F_GETFD) < 0)
        return (struct path_place){0};
    kernel_path[MAX(length, 0)] = 0;
    long kept = length - (long)(sizeof deleted - 1);
    if (kept > 0 && strcmp(kernel_path + kept, deleted) == 0)
        kernel_path[kept] = 0;
    struct path_place place = place_of_kernel_path();
    remember(fd, place);
    return place;
}

void working_directory_forget(void)
{
    store(&working_directory, (struct path_place){0});
}

static struct path_place find_working_directory(void)
{
    struct path_place place = {__atomic_load_n(&working_directory.node, __ATOMIC_ACQUIRE),
                               working_directory.hash};
    AUTO(files_unlock) struct files_lock lock = place.node ? (struct files_lock){0} : files_lock();
    if (!lock.is_held)
        return place;
    if (SYSCALL(getcwd, kernel_path, sizeof kernel_path) < 0)
        *kernel_path = 0;
    place = place_of_kernel_path();
    store(&working_directory, place);
    return place;
}

struct path_place place_of_path(int folder, const char *path, bool is_written,
                                void (*on_new)(struct path_node *node))
{
    struct path_place from = {0};
    if (*path != '/') {
        from = folder == AT_FDCWD ? find_working_directory() : descriptor_place(folder);
        if (!from.node || (!from.node->parent && *from.node->name))
            return from;
    }
    unsigned mode = is_written ? PATH_IS_WRITTEN : 0;
    struct path_place place = path_tree_find(&tree, from, path, mode);
    if (LIKELY(place.node))
        return place;
    AUTO(files_unlock) struct files_lock lock = files_lock();
    if (lock.is_held)
        place = path_tree_find(&tree, from, path, mode | PATH_MAY_ADD);
    if (place.node)
        on_new(place.node);
    return place;
}
