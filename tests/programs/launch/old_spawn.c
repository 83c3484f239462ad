// build: cc -o {exe} {src}
// Starts its argument with posix_spawn and posix_spawnp, both as glibc has them now and as it had
// before 2.15.
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

extern char **environ;

__typeof__(posix_spawn) old_spawn, old_spawnp;
__asm__(".symver old_spawn, posix_spawn@GLIBC_2.2.5");
__asm__(".symver old_spawnp, posix_spawnp@GLIBC_2.2.5");

int main(int argc, char **argv)
{
    __typeof__(posix_spawn) *ways[] = {old_spawn, old_spawnp, posix_spawn, posix_spawnp};
    for (int i = 0; i < 4 && argc > 1; i++) {
        int result = ways[i](NULL, argv[1], NULL, NULL, argv + 1, environ);
        wait(NULL);
        printf("%d\n", result);
        fflush(stdout);
    }
    return 0;
}
