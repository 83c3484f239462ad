// build: gcc -O1 -g -shared -fPIC -DLIBRARY -Wl,-z,now {src} -o {exe}.so && gcc -O1 -g {src} {exe}.so -o {exe}
// A library chooses a function by a system call, while the loader is still relocating the others.
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *verdict(void);

#ifdef LIBRARY
static const char *good(void)
{
    return "ok";
}

static const char *(*choose(void))(void)
{
    return syscall(SYS_getpid) > 0 ? good : NULL;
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
