// Which file a descriptor or a path stands for. A place's node is null if that cannot be told.
//
// What is known of descriptors is only a cache, and /proc/self/fd fills it. So the child of a vfork, which
// shares it, does no harm by forgetting a descriptor that its parent still has.
#pragma once

#include "base/compiler.h"
#include "channel/path_tree.h"

enum { DESCRIPTORS_PER_CHUNK = 1024, DESCRIPTOR_CHUNKS = 1024, FIRST_DESCRIPTORS = 64 };

// Few processes have more than the first, and each page that they touch adds to their start.
struct descriptors {
    struct path_place first[FIRST_DESCRIPTORS];
    struct path_place *_Atomic *_Atomic chunks;
};

extern struct descriptors descriptors __attribute__((visibility("hidden")));

// Null if there is none yet.
static inline struct path_place *descriptor_slot(int fd)
{
    unsigned number = (unsigned)fd;
    if (LIKELY(number < FIRST_DESCRIPTORS))
        return &descriptors.first[number];
    struct path_place *_Atomic *chunks = descriptors.chunks;
    struct path_place *chunk = chunks && number < DESCRIPTORS_PER_CHUNK * DESCRIPTOR_CHUNKS
                                   ? chunks[number / DESCRIPTORS_PER_CHUNK]
                                   : NULL;
    return chunk ? &chunk[number % DESCRIPTORS_PER_CHUNK] : NULL;
}

// Another thread may be changing it: at worst, a call is counted for the wrong file.
static inline struct path_place descriptor_known(int fd)
{
    const struct path_place *slot = descriptor_slot(fd);
    return slot ? (struct path_place){__atomic_load_n(&slot->node, __ATOMIC_ACQUIRE), slot->hash}
                : (struct path_place){0};
}

// Asks the kernel.
struct path_place descriptor_resolve(int fd);

static inline struct path_place descriptor_place(int fd)
{
    struct path_place place = descriptor_known(fd);
    return LIKELY(place.node) ? place : descriptor_resolve(fd);
}

// The child of a vfork only forgets it, since its descriptors are not its parent's.
void descriptor_set(int fd, struct path_place place);
void descriptors_forget(unsigned first, unsigned last);

static inline void descriptor_forget(int fd)
{
    descriptor_set(fd, (struct path_place){0});
}

// `folder` is a descriptor, or AT_FDCWD. The path must be readable. If the lock is taken to add it, then
// `on_new` is called under that lock.
struct path_place place_of_path(int folder, const char *path, bool is_written,
                                void (*on_new)(struct path_node *node));

void working_directory_forget(void);
