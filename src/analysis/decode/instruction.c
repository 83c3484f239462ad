#include "analysis/decode/instruction.h"

#include "analysis/decode/dialects.h"
#include "analysis/decode/speller.h"
#include "core/match.h"

#include <dlfcn.h>
#include <pthread.h>

// The runs of a set are read on several threads, and the speller has one handle and one result for all.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __typeof__(sonde_spell) *speller;

static struct error *load_capstone(void)
{
    void *library = speller ? NULL : dlopen(SPELLER_PATH, RTLD_LAZY);
    if (library)
        speller = (__typeof__(speller))dlsym(library, SPELLER_SYMBOL);
    return speller ? NULL : error_new("cannot load the disassembler: %s", dlerror());
}

bool capstone_spell(const uint8_t *bytes, size_t size, struct instruction *instruction)
{
    return speller(bytes, size, instruction);
}

bool instruction_is_one_of(const char *text, const char *const *starts)
{
    while (*starts && !starts_with(text, *starts))
        starts++;
    return *starts != NULL;
}

struct error *instructions_decode(uint32_t machine, uint64_t address, const void *bytes, size_t size,
                                  instruction_list *instructions)
{
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return error_new("only x86-64 and aarch64 code can be disassembled, and this is for ELF machine %u",
                         machine);
    pthread_mutex_lock(&lock);
    struct error *err = load_capstone();
    for (size_t at = 0; at < size && !err;) {
        struct instruction instruction = (machine == EM_X86_64 ? x86_decode : arm_decode)(
            address + at, (const uint8_t *)bytes + at, size - at);
        VEC_PUSH(instructions, instruction);
        at += instruction.size;
    }
    pthread_mutex_unlock(&lock);
    return err;
}
