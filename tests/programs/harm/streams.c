// build: gcc -O2 -g {src} -o {exe}
// Opens and closes streams, which the agent has wrappers for.
#include "../work.h"

#include <errno.h>
#include <unistd.h>

int main(void)
{
    errno = 0;
    FILE *first = fopen("/dev/null", "r"), *second = fdopen(dup(STDOUT_FILENO), "w");
    require(first && second && fputs("ok\n", second) >= 0, "cannot open the streams");
    require(fclose(first) == 0 && fclose(second) == 0, "cannot close them");
    require(errno == 0, "errno has changed");
    require(!fopen("/dev/null/file", "r") && errno == ENOTDIR, "fopen gave another error");
    require(!fdopen(-1, "r") && errno == EBADF, "fdopen gave another error");
}
