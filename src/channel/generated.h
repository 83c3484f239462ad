// What the agent tells of code that was generated in its process. Each comes before the first stack that
// needs it, so a stack gets the names that held when it was walked.
#pragma once

#include "channel/records.h"
#include "unwind/jit.h"

enum generated_news {
    GENERATED_LIST,     // `place` is the address of a descriptor
    GENERATED_IMAGE,    // the bytes at offset `place` of the object's image
    GENERATED_CODE,     // `code` belongs to the object, whose image has been sent
    GENERATED_REMOVAL,  // and no longer does
    GENERATED_PERF_MAP, // the bytes at offset `place` of the perf map
};

enum { GENERATED_PIECE_BYTES = 3968 }; // two fill a block

struct generated_record {
    struct record record;
    uint64_t news, place;
    uint64_t modified_ns; // of the perf map
    struct extent code;
    struct jit_object object;
    char bytes[];
};
