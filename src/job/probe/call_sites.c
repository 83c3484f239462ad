// A native stack is walked once. Its *path* keeps where each return address lay, and a later call is known by
// finding them all in place, at a load for each frame. Where one differs, the address that is there instead
// leads to the path that branches off, so any number of paths cost as little as one.
//
// A script's line does not show in the native stack, and takes microseconds to find. Those are walked each
// time while that costs little, and otherwise for a random draw of the calls.
#include "job/probe/call_sites.h"

#include "base/clock.h"
#include "base/hash.h"
#include "job/probe/link.h"
#include "unwind/script.h"
#include "unwind/trace.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SITES = 1 << 15,
    MOST_PATHS = 1 << 14,            // for each thread
    WALK_SHARE = 250,                // walks get one part in this of a thread's time
    MOST_CREDIT_NS = 50 * NS_PER_MS, // which is also what a thread starts with
    ALWAYS_WALKED = 4,               // the first calls of a family
    MOST_MEAN_SKIP = 256,
    EAGERNESS = 32,
    MOST_BINDING_FRAMES = 48, // between a script and the library that it calls
};

struct family {
    const struct call_site *site; // the latest that was seen
    uint32_t number, walks;
};

struct scripted_family {
    struct map_key key; // the path, and the glance at the script
    struct family family;
};

struct path {
    struct family family;
    uint32_t count;
    uint32_t shared; // how many of its returns it has in common with the path that it branches from
    struct return_slot {
        const uint64_t *at;
        uint64_t address;
    } returns[];
};

// Equal hashes are taken for equal stacks: with 63 bits, no job has enough to collide.
struct hashed {
    struct map_key key;
    void *value;
};

static inline void *find_hashed(const struct map *map, uint64_t hash)
{
    // An empty entry's value is null.
    return LIKELY(map->entries) ? ((struct hashed *)map_slot(map, sizeof(struct hashed), hash | 1, 0))->value
                                : NULL;
}

static bool add_hashed(struct map *map, uint64_t hash, void *value)
{
    struct hashed *entry = map_upsert(map, sizeof *entry, hash | 1, 0);
    if (entry)
        entry->value = value;
    return entry != NULL;
}

static struct {
    pthread_mutex_t lock;
    struct map by_frames;
    _Atomic uint32_t last_family;
} sites = {PTHREAD_MUTEX_INITIALIZER};

static struct call_site *add_site(uint64_t hash, const uint64_t *frames, uint32_t count)
{
    struct call_site *site = malloc(sizeof *site + count * sizeof *frames);
    if (!site || !add_hashed(&sites.by_frames, hash, site)) {
        free(site);
        return NULL;
    }
    *site = (struct call_site){.frame_count = count};
    memcpy(site->frames, frames, count * sizeof *frames);
    for (uint32_t i = 0; i < count; i++)
        site->has_script |= frame_tag(frames[i]) == TAG_SCRIPT;
    return site;
}

// Apart from the others, so that a site's innermost frames are always the same.
static __attribute__((noinline)) const struct call_site *walk(void)
{
    uint64_t frames[TRACE_MAX_FRAMES];
    uint32_t count = probe_agent->capture(frames, TRACE_MAX_FRAMES);
    uint64_t hash = hash_bytes(frames, count * sizeof *frames);
    pthread_mutex_lock(&sites.lock);
    const struct call_site *site = find_hashed(&sites.by_frames, hash);
    if (!site && count && sites.by_frames.count < MOST_SITES)
        site = add_site(hash, frames, count);
    pthread_mutex_unlock(&sites.lock);
    return site;
}

// Where a search for the present stack ended.
struct search {
    struct path *found;
    const struct path *nearest; // or null
    uint32_t matched;           // of the nearest's returns
    uint64_t key;               // for a new path
};

static inline struct search search(const struct map *paths, const uint64_t *bottom)
{
    struct search search = {.key = hash_mix(0, (uint64_t)bottom)};
    for (struct path *path; (path = find_hashed(paths, search.key));) {
        uint32_t i = path->shared;
        while (i < path->count && *path->returns[i].at == path->returns[i].address)
            i++;
        if (i == path->count)
            return (struct search){path};
        search = (struct search){NULL, path, i, hash_mix(search.key + i, *path->returns[i].at)};
    }
    return search;
}

// Null if the stack cannot be known again.
static __attribute__((noinline)) struct path *add_path(struct map *paths, const struct search *search,
                                                       const uint64_t *bottom)
{
    const uint64_t *slots[TRACE_MAX_FRAMES];
    uint32_t count = paths->count < MOST_PATHS ? probe_agent->find_returns(slots, TRACE_MAX_FRAMES) : 0;
    struct path *path = count ? calloc(1, sizeof *path + count * sizeof path->returns[0]) : NULL;
    if (!path || !add_hashed(paths, search->key, path)) {
        free(path);
        return NULL;
    }
    path->family.number = ++sites.last_family;
    for (uint32_t i = 0; i < count; i++)
        if (slots[i] > bottom)
            path->returns[path->count++] = (struct return_slot){slots[i], *slots[i]};
    while (path->shared < MIN(search->matched, path->count) &&
           path->returns[path->shared].at == search->nearest->returns[path->shared].at)
        path->shared++;
    return path;
}

// The draw is by calls and not by time, which would favour those that follow a pause.
static void plan_next_walk(struct call_site_finder *finder, uint64_t start_ns)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t earned =
        finder->credited_at_ns ? (int64_t)(now - finder->credited_at_ns) / WALK_SHARE : MOST_CREDIT_NS;
    int64_t spent = (int64_t)(now - start_ns);
    finder->credit_ns = MAX(MIN(finder->credit_ns + earned, MOST_CREDIT_NS) - spent, 0);
    finder->credited_at_ns = now;
    if (!finder->credit_ns)
        finder->mean_skip = MIN(finder->mean_skip + finder->mean_skip / 8 + 1, MOST_MEAN_SKIP);
    else if (finder->credit_ns > 8 * spent)
        finder->mean_skip -= (finder->mean_skip + 7) / 8;
    finder->to_skip = (uint32_t)(hash_mix(now, 0) % (2 * finder->mean_skip + 1));
}

// Where the script's innermost line can be told at a glance, only the lines that called it are left to guess.
static struct family *narrow_by_script(struct call_site_finder *finder, struct path *path)
{
    uint64_t glance = probe_agent->script_glance();
    struct scripted_family *entry = map_find(&finder->families, sizeof *entry, (uint64_t)path, glance);
    if (!entry && glance && finder->families.count < MOST_SITES &&
        (entry = map_upsert(&finder->families, sizeof *entry, (uint64_t)path, glance)))
        entry->family.number = ++sites.last_family;
    return entry ? &entry->family : &path->family;
}

__attribute__((noinline)) struct origin call_site_find(struct call_site_finder *finder)
{
    const uint64_t *bottom = __builtin_frame_address(0);
    struct search found = search(&finder->paths, bottom);
    struct path *path = LIKELY(found.found) ? found.found : add_path(&finder->paths, &found, bottom);
    if (UNLIKELY(!path))
        return (struct origin){walk()};
    struct family *family = &path->family;
    if (LIKELY(family->walks && (!family->site || !family->site->has_script)))
        return (struct origin){family->site};
    family = family->walks ? narrow_by_script(finder, path) : family;
    if (family->walks >= ALWAYS_WALKED && finder->to_skip) {
        finder->to_skip -= MIN(finder->to_skip, finder->is_eager ? EAGERNESS : 1U);
        return (struct origin){family->site, family->number, true};
    }
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    family->site = walk();
    family->walks += family->walks < ALWAYS_WALKED;
    plan_next_walk(finder, start_ns);
    return (struct origin){family->site, family->number};
}

uint64_t call_site_script_frame(uint64_t otherwise)
{
    uint64_t frames[MOST_BINDING_FRAMES];
    uint32_t count = probe_agent->capture(frames, MOST_BINDING_FRAMES);
    for (uint32_t i = 0; i < count; i++)
        if (frame_tag(frames[i]) == TAG_SCRIPT && script_frame_position(frames[i]) != SCRIPT_NO_SOURCE)
            return frames[i];
    return otherwise;
}
