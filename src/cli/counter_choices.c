#include "cli/counter_choices.h"

#include "hardware/counters/event.h"
#include "hardware/counters/groups.h"

#include <string.h>

// A group hides the event of its name.
static void add_event(void *context, const char *name)
{
    choice_list *choices = context;
    VEC_EACH (choice, choices)
        if (strcmp(choice->name, name) == 0)
            return;
    choices_add(choices, name, NULL);
}

void list_events(const struct option *option, choice_list *choices)
{
    (void)option;
    event_each_generic_name(add_event, choices);
}

void list_groups_and_events(const struct option *option, choice_list *choices)
{
    for (const struct counter_group *group = counter_groups; group->name; group++)
        choices_add(choices, group->name, group->help);
    list_events(option, choices);
}
