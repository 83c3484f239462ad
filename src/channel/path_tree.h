// Gives each path a node, of which there are few however many paths there are. The first names of a kind keep
// their own, and later ones share a pattern:
//
//   out.#.h5    after 8 names that differ only in their numbers
//   *.png       after 48 such shapes with one extension, or 4 among the system's files
//   env/**      for all of a folder of packages, and for what comes once the tree is full
//
// Nodes are only added, by one thread at a time, while any number may search. It needs no heap.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PATH_MOST_OF_SHAPE = 8,
    PATH_MOST_SHAPES = 48,
    PATH_MOST_SYSTEM_SHAPES = 4,
    PATH_NAME_BYTES = 256,  // for one name, and its NUL
    PATH_TEXT_BYTES = 1024, // for a node's whole path, likewise
};

enum path_flag {
    PATH_SYSTEM = 1,    // not the user's data
    PATH_PACKAGES = 2,  // of Python, R or the like
    PATH_FOLDS_ALL = 4, // its only child is "**"
    PATH_IS_REST = 8,   // it is a "**"
};

struct path_node {
    void *_Atomic value; // for the tree's owner
    uint64_t key;        // the hash of its name
    struct path_node *_Atomic branches[4], *_Atomic children;
    struct path_node *parent;
    uint64_t path_hash;
    uint16_t text_bytes;
    uint8_t flags, members;
    char name[];
};

// Start with `take` and zeros.
struct path_tree {
    void *(*take)(struct path_tree *tree, size_t bytes); // zeroed memory, or null
    struct path_node *_Atomic tops;
    uint32_t count;
};

// A path, as its node and the hash of the path itself. That is the same in every process.
struct path_place {
    struct path_node *node;
    uint64_t hash;
};

enum path_mode {
    PATH_MAY_ADD = 1,
    PATH_IS_WRITTEN = 2, // a nearly full tree keeps its last room for those
};

// A relative path starts at `from`. Its node is null if one would have to be added, and may not or cannot be.
// Symbolic links are not followed.
struct path_place path_tree_find(struct path_tree *tree, struct path_place from, const char *path,
                                 unsigned mode);

// The node for something that has no path, such as "[pipe]"; or null, likewise.
struct path_node *path_tree_find_nameless(struct path_tree *tree, const char *name, unsigned mode);

void path_node_text(const struct path_node *node, char text[PATH_TEXT_BYTES]);

enum path_pattern { PATTERN_OF_SHAPE, PATTERN_OF_EXTENSION };

// Writes the pattern for one name, of fewer than PATH_NAME_BYTES, with a NUL. Returns its length.
size_t path_pattern(enum path_pattern kind, const char *name, size_t size, char out[PATH_NAME_BYTES]);
