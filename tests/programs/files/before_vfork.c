// build: gcc -O2 -shared -fPIC {src} -o {exe}
// Uses a file between the job's call of vfork and the kernel's, as a signal handler may.
#include <fcntl.h>
#include <unistd.h>

// Under other names, since the compiler makes no tail call to a function that it knows to return twice.
int hidden(void) __asm__("__vfork");
int wrapper(void) __asm__("vfork");

int wrapper(void)
{
    close(open("/dev/null", O_RDONLY));
    return hidden();
}
