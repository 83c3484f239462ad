// build: gcc -O2 -g {src} -o {exe}
// Usage: compiler list|map|old-map|damage ROUNDS [fork]
// Generates x86-64 code: `outer_N` calls `inner_N`, which spins, and then a function that sleeps. N is 0 for
// three quarters of the time and 1 for the rest. The code, its object and its entry always get the same
// addresses.
#include <elf.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

struct entry {
    struct entry *next, *previous;
    void *image;
    uint64_t size;
};

// Only the full symbol table has it.
volatile struct {
    uint32_t version, action;
    struct entry *relevant, *first;
} __jit_debug_descriptor = {1};

enum { INNER = 32, CODE_BYTES = 64 };

// sub $0x808,%rsp; call *%rsi; add $0x808,%rsp; ret
static const uint8_t needs_tables[] = {0x48, 0x81, 0xec, 8, 8, 0, 0, 0xff, 0xd6,
                                       0x48, 0x81, 0xc4, 8, 8, 0, 0, 0xc3};
// push %rbp; mov %rsp,%rbp; call *%rsi; pop %rbp; ret
static const uint8_t keeps_fp[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
// dec %rdi; jnz back; ret
static const uint8_t spins[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};

struct fde {
    uint32_t size, to_cie;
    uint64_t start, length;
    uint8_t program[8];
};

static struct object {
    Elf64_Ehdr header;
    Elf64_Shdr sections[5];
    Elf64_Sym symbols[3];
    uint8_t cie[24];
    struct fde fdes[2];
    char strings[32];
} object;

static struct entry entry;
static uint8_t *code;
static FILE *map;
static char path[32];

static void open_map(int is_wanted)
{
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    map = is_wanted ? fopen(path, "w") : NULL;
}

static void make_object(int number)
{
    enum {
        CIE = offsetof(struct object, cie),
        FDE = sizeof(struct fde),
        FUNCTION = STB_GLOBAL << 4 | STT_FUNC
    };
    object = (struct object){
        {ELFMAG "\2\1\1", ET_REL, EM_X86_64, 1, .e_shoff = offsetof(struct object, sections),
         .e_ehsize = sizeof(Elf64_Ehdr), .e_shentsize = sizeof(Elf64_Shdr), 5, 4},
        {{0},
         {0, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, (uint64_t)code, 0, CODE_BYTES},
         {17, SHT_PROGBITS, SHF_ALLOC, (uint64_t)object.cie, CIE, sizeof object.cie + sizeof object.fdes},
         {0, SHT_SYMTAB, 0, 0, offsetof(struct object, symbols), sizeof object.symbols, 4, 1, 8,
          sizeof(Elf64_Sym)},
         {0, SHT_STRTAB, 0, 0, offsetof(struct object, strings), sizeof object.strings}},
        {{0}, {1, FUNCTION, 0, 1, 0, INNER}, {9, FUNCTION, 0, 1, INNER, sizeof spins}},
        {20, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1},
        {{FDE - 4, 28, (uint64_t)code, INNER, {0x47, 0x0e, 0x90, 0x10, 0x49, 0x0e, 8}},
         {FDE - 4, 28 + FDE, (uint64_t)code + INNER, sizeof spins}},
        "\0outer_N\0inner_N\0.eh_frame"};
    object.strings[7] = object.strings[15] = (char)('0' + number);
}

static void damage(void)
{
    for (int i = 0; i < 4; i++)
        ((uint8_t *)&object)[(size_t)rand() % sizeof object] ^= (uint8_t)(1 << rand() % 8);
    struct entry *const links[] = {NULL, &entry, (struct entry *)code, (struct entry *)8};
    entry.next = links[rand() % 4];
    entry.previous = links[rand() % 4];
    entry.size = rand() % 8 ? entry.size : (uint64_t)rand() >> rand() % 31;
}

static void publish(int number, int is_damaged)
{
    if (map) {
        fprintf(map, "%lx %x outer_%d\n%p 6 inner_%d\r\n", (long)code, INNER, number, code + INNER, number);
        fflush(map);
        return;
    }
    __jit_debug_descriptor.first = NULL;
    __jit_debug_descriptor.action = 2;
    make_object(number);
    entry = (struct entry){.image = &object, .size = sizeof object};
    if (is_damaged)
        damage();
    __asm__ volatile("" ::: "memory");
    __jit_debug_descriptor.first = __jit_debug_descriptor.relevant = &entry;
    __jit_debug_descriptor.action = 1;
}

static double cpu_ms(void)
{
    return (double)clock() * 1000 / CLOCKS_PER_SEC;
}

static __attribute__((noipa)) void run(double time_ms, useconds_t sleep_us)
{
    void (*outer)(long, void *) = (void (*)(long, void *))code;
    for (double end_ms = cpu_ms() + time_ms; cpu_ms() < end_ms;)
        outer(2000000, code + INNER);
    outer(sleep_us, usleep); // sleeps
    __asm__ volatile("");
}

int main(int count, char **words)
{
    int is_damaged = strcmp(words[1], "damage") == 0, has_map = strstr(words[1], "map") != NULL;
    code = mmap(NULL, 2 * CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    code += CODE_BYTES;
    memcpy(code, has_map ? keeps_fp : needs_tables, has_map ? sizeof keeps_fp : sizeof needs_tables);
    memcpy(code + INNER, spins, sizeof spins);
    int is_old = strcmp(words[1], "old-map") == 0;
    open_map(has_map);
    if (count > 3) {
        publish(0, 0);
        run(20, 0);
        if (fork())
            return wait(NULL) < 0 || (has_map && unlink(path));
        open_map(has_map);
    }
    for (int round = 0; round < 2 * atoi(words[2]); round++) {
        if (!round || !is_old)
            publish(round % 2, is_damaged);
        if (is_old) // as if another process had left it
            utime(path, &(struct utimbuf){1, 1});
        if (!round)
            dprintf(1, "ready\n");
        run(is_damaged ? 5 : round % 2 ? 40 : 120, is_damaged ? 1000 : round % 2 ? 80000 : 0);
    }
    return has_map && unlink(path);
}
