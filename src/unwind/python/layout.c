#include "unwind/python/layout.h"

#include <stddef.h>

// The rows keep the lines of struct python_layout, which a formatter would not.
// clang-format off
static const struct python_layout with_lock[PYTHON_LAST_MINOR - PYTHON_FIRST_MINOR + 1] = {
    // lists      thread           frame               object  code                              bytes, string
    {{32, 0, 8},  176, 24, 0, 0,   32, 24, 104, 0, 0,  8, 16,  104, 112, 40, 120, 0, 0, 0,       32, 32, 2, 48, 72},
    {{32, 0, 8},  176, 24, 0, 0,   32, 24, 96, 0, 0,   8, 16,  104, 112, 40, 120, 0, 0, 0,       32, 32, 2, 48, 72},
    {{40, 0, 16}, 152, 56, 8, 16,  32, 48, 56, 68, 0,  8, 16,  112, 128, 72, 136, 184, 0, 0,     32, 32, 2, 48, 72},
    {{40, 0, 72}, 136, 56, 0, 8,   0, 8, 56, 70, 0,    8, 16,  112, 128, 68, 136, 192, 0, 92,    32, 32, 2, 40, 56},
    {{0},         152, 72, 0, 0,   0, 8, 56, 70, 0,    8, 16,  112, 128, 68, 136, 200, 0, 92,    32, 32, 2, 40, 56},
    {{0},         152, 72, 0, 0,   0, 8, 56, 74, 0,    8, 16,  112, 128, 68, 136, 208, 0, 92,    32, 32, 2, 40, 56},
    {{0},         176, 72, 0, 0,   0, 8, 56, 74, 0,    8, 16,  112, 128, 68, 136, 208, 0, 92,    32, 32, 2, 40, 56},
};

enum { FIRST_FREE_THREADED_MINOR = 13 };

static const struct python_layout free_threaded[PYTHON_LAST_MINOR - FIRST_FREE_THREADED_MINOR + 1] = {
    {{0},         152, 72, 0, 0,   0, 8, 56, 70, 0,    24, 32, 128, 144, 84, 152, 216, 0, 108,   48, 48, 2, 56, 72},
    {{0},         152, 72, 0, 0,   0, 8, 56, 78, 72,   24, 32, 128, 144, 84, 152, 232, 224, 108, 48, 48, 8, 56, 72},
    {{0},         176, 72, 0, 0,   0, 8, 56, 78, 72,   24, 32, 128, 144, 84, 152, 232, 224, 108, 48, 48, 8, 56, 72},
};
// clang-format on

const struct python_layout *python_layout(uint64_t minor, bool is_free_threaded)
{
    uint64_t first = is_free_threaded ? FIRST_FREE_THREADED_MINOR : PYTHON_FIRST_MINOR;
    if (minor < first || minor > PYTHON_LAST_MINOR)
        return NULL;
    return &(is_free_threaded ? free_threaded : with_lock)[minor - first];
}
