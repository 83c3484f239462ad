// What is to be counted: the text of --counters, turned into sets of events.
#pragma once

#include "hardware/counters/event.h"

#define COUNTERS_VARIABLE "SONDE_COUNTERS"

enum {
    PLAN_MAX_COUNTERS = 48,
    SET_MAX_EVENTS = 12,
    LABEL_BYTES = 96,
    PLAN_MESSAGE_BYTES = 768,
};

// A weighted sum of events; mostly it is just one.
struct counter {
    char label[LABEL_BYTES];
    enum counter_problem problem;
    size_t set; // those of one set are on the CPU at the same times, and are read at once
    size_t event_count;
    struct event events[SET_MAX_EVENTS];
    long weights[SET_MAX_EVENTS];
};

struct plan {
    size_t counter_count, set_count;
    struct counter counters[PLAN_MAX_COUNTERS];
    char message[PLAN_MESSAGE_BYTES]; // what was wrong with the text
};

// The text is a list, with commas, of groups and counters. A counter is `[LABEL=][WEIGHT*]EVENT[+...]` or a
// PAPI preset, and those in braces share a set. False, with a `message`, if any is unknown.
bool plan_parse(const char *text, struct plan *plan);

// The same for one event, which may also be named by its label in a group.
bool plan_parse_event(const char *text, struct plan *plan);
