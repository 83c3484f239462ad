// What a blocked thread waits for, and who could end that wait.
#pragma once

#include "record/attach/look.h"

struct cause {
    char *text; // what follows "waits for"; or null

    // If it is closed, then no timeout and nobody else can end the wait, but only one of these threads.
    bool is_closed;
    bool is_vague;       // they are any of its own process, and are not listed
    VEC(size_t) threads; // indexes of looks
};

// An array, with one for each look.
struct cause *causes_find(const look_list *looks);
void causes_free(struct cause *causes, size_t count);

// As in "seq (pid 12)", and "thread 13 of seq (pid 12)" if its process has several. The caller frees them.
char *process_who(uint32_t pid);
char *look_who(const struct look *look);
