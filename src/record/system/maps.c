#include "record/system/maps.h"

#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

// A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
bool maps_next(char **text, struct maps_line *line)
{
    char *rest = strsep(text, "\n"), *field[5], *dash;
    for (size_t i = 0; i < COUNT_OF(field); i++)
        if (!(field[i] = strsep(&rest, " ")))
            return false;
    line->start = strtoull(field[0], &dash, 16);
    line->end = *dash ? strtoull(dash + 1, NULL, 16) : 0;
    line->permissions = field[1];
    line->is_code = strchr(field[1], 'x');
    line->offset = strtoull(field[2], NULL, 16);
    line->inode = strtoull(field[4], NULL, 10);
    line->path = rest ? rest + strspn(rest, " ") : "";
    return true;
}
