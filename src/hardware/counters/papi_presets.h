// What the program in papi_reader/ hands to papi.c.
#pragma once

#define PAPI_READER_FILE_NAME "sonde-papi"

enum { PRESET_MAX_TERMS = 12, MOST_PRESETS = 128 };

enum papi_outcome { PAPI_FAILED, PAPI_WAS_READ, PAPI_IS_ABSENT, PAPI_IS_UNKNOWN };

struct preset {
    char name[64]; // empty if there is none of this number
    char derivation[64], postfix[256];
    unsigned term_count;
    char terms[PRESET_MAX_TERMS][256];
};

struct papi_presets {
    enum papi_outcome outcome; // written last, so that a reader that dies has failed
    struct preset presets[MOST_PRESETS];
};
