#include "channel/path_tree.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "base/words.h"

#include <stdatomic.h>
#include <string.h>

enum { MOST_NODES = 3000, MOST_NODES_FOR_WRITES = 6000 };

struct name {
    const char *start;
    size_t size;
    uint64_t key;
};

// Up to a slash or a NUL.
static inline struct name name_at(const char *start)
{
    uint64_t key = 0, word = 0;
    size_t size = 0;
    for (; start[size] && start[size] != '/'; size++) {
        word = word << 8 | (uint8_t)start[size];
        if (size % 8 == 7) {
            key = hash_mix(key, word);
            word = 0;
        }
    }
    return (struct name){start, size, hash_mix(key, word)};
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

// Where it starts, or `size`. Numbers and the random ends of temporary names are none.
static size_t extension_at(const char *name, size_t size)
{
    enum { LONGEST_MIXED = 5 };
    size_t start = size;
    bool is_plain = true;
    for (; start > 0 && name[start - 1] != '.'; start--)
        is_plain &= name[start - 1] >= 'a' && name[start - 1] <= 'z';
    bool is_one = start > 1 && start < size && !is_digit(name[start]) && name[start] != '#';
    return is_one && (is_plain || size - start <= LONGEST_MIXED) ? start - 1 : size;
}

size_t path_pattern(enum path_pattern kind, const char *name, size_t size, char out[PATH_NAME_BYTES])
{
    size_t extension = extension_at(name, size), length = 0;
    if (kind == PATTERN_OF_EXTENSION)
        out[length++] = '*';
    for (size_t i = 0; kind == PATTERN_OF_SHAPE && i < extension; i++)
        if (!is_digit(name[i]) || !i || !is_digit(name[i - 1]))
            out[length++] = (char)(is_digit(name[i]) ? '#' : name[i]);
    for (size_t i = extension; i < size; i++)
        out[length++] = name[i];
    out[length] = 0;
    return length;
}

// The children of a node are a trie over the bits of their keys. Returns where this one is, or would go.
static inline struct path_node *_Atomic *slot_of(struct path_node *_Atomic *slot, uint64_t key)
{
    struct path_node *node;
    for (uint64_t bits = key; (node = atomic_load_explicit(slot, memory_order_acquire)) && node->key != key;
         bits <<= 2)
        slot = &node->branches[bits >> 62];
    return slot;
}

// The slot may have been filled by another name since it was found empty.
static inline struct path_node *node_in(struct path_node *_Atomic *slot, uint64_t key)
{
    struct path_node *node = atomic_load_explicit(slot_of(slot, key), memory_order_acquire);
    return node && node->key == key ? node : NULL;
}

static unsigned flags_of(const struct path_node *parent, const char *name)
{
    enum { PACKAGES = PATH_SYSTEM | PATH_PACKAGES | PATH_FOLDS_ALL, FOLDED = PATH_SYSTEM | PATH_FOLDS_ALL };
    // Arrays, since pointers would need relocations in every process.
    static const struct {
        char parent[8], name[16]; // "*" is any parent, and "" the root
        uint8_t flags;
    } known[] = {
        {"*", "**", PATH_IS_REST},
        {"*", "site-packages", PACKAGES},
        {"*", "dist-packages", PACKAGES},
        {"*", "site-library", PACKAGES},
        {"*", "node_modules", PACKAGES},
        {"*", ".julia", PACKAGES},
        {"*", "python*", PACKAGES},
        {"lib", "R", PACKAGES},
        {"lib64", "R", PACKAGES},
        {"", "proc", FOLDED},
        {"", "sys", FOLDED},
        {"lib", "locale", FOLDED},
        {"share", "locale", FOLDED},
        {"share", "zoneinfo", FOLDED},
        // Not all of /usr: some sites keep their users' data there, as in /usr/workspace.
        {"usr", "bin", PATH_SYSTEM},
        {"usr", "include", PATH_SYSTEM},
        {"usr", "lib", PATH_SYSTEM},
        {"usr", "lib64", PATH_SYSTEM},
        {"usr", "libexec", PATH_SYSTEM},
        {"usr", "local", PATH_SYSTEM},
        {"usr", "sbin", PATH_SYSTEM},
        {"usr", "share", PATH_SYSTEM},
        {"", "etc", PATH_SYSTEM},
        {"", "dev", PATH_SYSTEM},
        {"", "bin", PATH_SYSTEM},
        {"", "lib", PATH_SYSTEM},
        {"", "lib64", PATH_SYSTEM},
    };
    if (!parent || (strcmp(parent->name, "dev") == 0 && strcmp(name, "shm") == 0))
        return 0;
    unsigned flags = parent->flags & (PATH_SYSTEM | PATH_PACKAGES);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(name, known[i].name) == 0 &&
            (*known[i].parent == '*' || strcmp(parent->name, known[i].parent) == 0))
            flags |= known[i].flags;
    // R's personal library is ~/R/x86_64-pc-linux-gnu-library.
    size_t size = strlen(name), end = sizeof "-gnu-library" - 1;
    return flags | (size > end && strcmp(name + size - end, "-gnu-library") == 0 ? PACKAGES : 0);
}

static struct path_node *child_named(struct path_tree *tree, struct path_node *parent, struct name name,
                                     unsigned mode)
{
    struct path_node *_Atomic *first = parent ? &parent->children : &tree->tops;
    struct path_node *node = node_in(first, name.key);
    if (node || !(mode & PATH_MAY_ADD) || !(node = tree->take(tree, sizeof *node + name.size + 1)))
        return node;
    memcpy(node->name, name.start, name.size);
    node->key = name.key;
    node->parent = parent;
    node->path_hash = hash_mix(parent ? parent->path_hash * 3 : 0, name.key);
    node->text_bytes = (uint16_t)((parent ? parent->text_bytes + 1U : 0) + name.size);
    node->flags = (uint8_t)flags_of(parent, node->name);
    tree->count++;
    atomic_store_explicit(slot_of(first, name.key), node, memory_order_release);
    return node;
}

static bool is_python_folder(const struct path_node *parent, struct name name)
{
    const char *version = text_after(name.start, "python");
    return version && is_digit(*version) && text_after(parent->name, "lib");
}

// A compiler reads hundreds of the system's headers, and each MPI rank looks at as many plug-ins.
static unsigned most_shapes(const struct path_node *extension)
{
    return extension->flags & PATH_SYSTEM && extension->name[1] ? PATH_MOST_SYSTEM_SHAPES : PATH_MOST_SHAPES;
}

// For a name that has no node of its own yet.
static __attribute__((noinline)) struct path_node *fold(struct path_tree *tree, struct path_node *parent,
                                                        struct name name, unsigned mode)
{
    if (is_python_folder(parent, name))
        return child_named(tree, parent, name_at("python*"), mode);
    if (name.size >= PATH_NAME_BYTES || parent->text_bytes + name.size + sizeof "//**" > PATH_TEXT_BYTES)
        return child_named(tree, parent, name_at("**"), mode);

    char text[PATH_NAME_BYTES];
    path_pattern(PATTERN_OF_SHAPE, name.start, name.size, text);
    struct path_node *shape = node_in(&parent->children, name_at(text).key), *extension = NULL;
    if (shape && shape->members >= PATH_MOST_OF_SHAPE)
        return shape;
    if (!shape) {
        path_pattern(PATTERN_OF_EXTENSION, name.start, name.size, text);
        extension = node_in(&parent->children, name_at(text).key);
    }
    // At the root, /proc and its like must not be lost among the rest.
    if (extension && extension->members >= most_shapes(extension) && parent->parent)
        return extension;
    if (tree->count >= (mode & PATH_IS_WRITTEN ? MOST_NODES_FOR_WRITES : MOST_NODES))
        return child_named(tree, parent, name_at("**"), mode);
    if (!(mode & PATH_MAY_ADD))
        return NULL;
    if (!shape) {
        extension = child_named(tree, parent, name_at(text), mode);
        path_pattern(PATTERN_OF_SHAPE, name.start, name.size, text);
        shape = child_named(tree, parent, name_at(text), mode);
    }
    if (extension && extension->members < PATH_MOST_SHAPES)
        extension->members++;
    if (shape)
        shape->members++;
    return child_named(tree, parent, name, mode);
}

struct path_node *path_tree_find_nameless(struct path_tree *tree, const char *name, unsigned mode)
{
    return child_named(tree, NULL, name_at(name), mode);
}

struct path_place path_tree_find(struct path_tree *tree, struct path_place from, const char *path,
                                 unsigned mode)
{
    struct path_place at = from;
    if (*path == '/' && (at.node = path_tree_find_nameless(tree, "", mode)))
        at.hash = at.node->path_hash;
    while (*path && at.node) {
        struct name name = name_at(path);
        path += name.size + (path[name.size] == '/');
        if (!name.size || (name.size == 1 && *name.start == '.'))
            continue;
        if (name.size == 2 && text_after(name.start, "..") && !(at.node->flags & PATH_IS_REST)) {
            at.node = at.node->parent ?: at.node;
            at.hash = at.node->path_hash;
            continue;
        }
        at.hash = hash_mix(at.hash * 3, name.key);
        if (!(at.node->flags & PATH_IS_REST))
            at.node = node_in(&at.node->children, name.key) ?: fold(tree, at.node, name, mode);
        if (at.node && at.node->flags & PATH_FOLDS_ALL)
            at.node = child_named(tree, at.node, name_at("**"), mode);
    }
    return at;
}

void path_node_text(const struct path_node *node, char text[PATH_TEXT_BYTES])
{
    text[0] = '/';
    text[MAX(node->text_bytes, 1)] = 0;
    for (; node; node = node->parent) {
        size_t start = node->parent ? node->parent->text_bytes + 1U : 0;
        memcpy(text + start, node->name, node->text_bytes - start);
        if (start)
            text[start - 1] = '/';
    }
}
