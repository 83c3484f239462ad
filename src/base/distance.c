#include "base/distance.h"

#include "base/compiler.h"

enum { MAX_NAME = 48 };

size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t row[MAX_NAME + 1];
    length = MIN(length, MAX_NAME);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (typed[i - 1] != *name);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}
