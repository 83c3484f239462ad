// build: gcc -O1 -g -fno-builtin -shared -fPIC -DLIBRARY -Wl,-z,now {src} -o {exe}.so && gcc {src} {exe}.so -o {exe}
// A library allocates in an IFUNC resolver, before the loader has relocated the libraries that were
// preloaded.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

const char *verdict(void);

#ifdef LIBRARY
static const char *good(void)
{
    return "ok";
}

static const char *(*choose(void))(void)
{
    void *block = realloc(calloc(1, 10), 100),
         *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    free(malloc(1));
    free(block);
    return munmap(page, 1) == 0 ? good : NULL;
}

static const char *chosen(void) __attribute__((ifunc("choose")));

const char *verdict(void)
{
    return chosen();
}
#else
int main(void)
{
    puts(verdict());
}
#endif
