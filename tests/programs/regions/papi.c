// build: cc -shared -fPIC -o {exe} {src}
// A PAPI whose start changes its process as real ones can. PAPI_PLAYS makes it a later version, or crash.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int PAPI_library_init(int version)
{
    const char *plays = getenv("PAPI_PLAYS") ?: "";
    if (version != (strcmp(plays, "later") ? 0x07020000 : 0x08000000))
        return -1;
    srandom(7);
    putenv("PAPI_WAS_HERE=1");
    signal(SIGUSR1, SIG_IGN);
    fputs("PAPI speaks\n", stderr);
    if (strcmp(plays, "crash") == 0)
        raise(SIGSEGV);
    return version;
}

// One preset, at the offsets of PAPI_event_info_t.
int PAPI_get_event_info(unsigned code, char *info)
{
    if (code != 0x80000000)
        return -7;
    strcpy(info + 4, "PAPI_FAULTS");
    info[2208] = 1;
    strcpy(info + 2216, "NOT_DERIVED");
    strcpy(info + 2584, "page-faults:u");
    return 0;
}
