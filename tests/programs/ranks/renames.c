// build: cc -static -o {exe} {src}
// Runs the shell under the name of its first argument, as a static wrapper or a container's runtime may.
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argc;
    execv("/bin/sh", argv + 1);
    return 1;
}
