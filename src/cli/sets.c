#include "cli/sets.h"

#include "cli/study/names.h"
#include "output/report/set.h"

#include <string.h>
#include <sys/stat.h>

static int by_length_and_name(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    return COMPARE(strlen(a), strlen(b)) ?: strcmp(a, b);
}

// Of the paths to one profile, the shortest stays.
static void drop_repeated(path_list *paths)
{
    AUTO(table_free) struct table seen = SET_OF(uint64_t[2]);
    VEC_SORT(paths, by_length_and_name);
    size_t kept = 0;
    VEC_EACH (path, paths) {
        struct stat status;
        if (stat(*path, &status) < 0 || table_insert(&seen, (uint64_t[]){status.st_dev, status.st_ino}))
            paths->items[kept++] = *path;
        else
            free(*path);
    }
    paths->count = kept;
}

struct error *sets_find(char **operands, path_list *paths)
{
    bool is_set = operands[0] && operands[1];
    for (char **operand = operands; *operand; operand++) {
        struct stat status;
        if (is_set && stat(*operand, &status) < 0)
            return error_from_errno("%s", *operand);
        if (!is_set && folder_is_study(*operand))
            return error_new("%s is a scaling study; read it with `sonde scale %s`", *operand, *operand);
        is_set |= profiles_find(*operand, paths);
    }
    if (!is_set)
        path_list_free(paths);
    drop_repeated(paths);
    return NULL;
}

struct error *sets_check_selection(const struct selection *selection)
{
    if (selection->thread || selection->process || selection->region || selection->ranks || selection->from ||
        selection->to)
        return error_new("several profiles are read whole; to see a part of one, name it alone");
    return NULL;
}

struct error *sets_read(const path_list *paths, const struct selection *selection, bool is_whole,
                        struct set **set)
{
    *set = set_new(paths, selection, is_whole);
    for (size_t i = 0; i < paths->count; i++)
        if ((*set)->rows[i].cause != WHY_DAMAGED && (*set)->rows[i].cause != WHY_ONE_RANK)
            return NULL;
    const struct run_row *first = (*set)->rows;
    return first->cause == WHY_DAMAGED ? error_new("%s", first->reason)
                                       : error_new("%s is %s", first->profile, first->reason);
}

void sets_tell_omissions(const struct set *set)
{
    AUTO(page_close) struct page warnings = page_open(stderr);
    set_print_omissions(&warnings, set, 0);
}
