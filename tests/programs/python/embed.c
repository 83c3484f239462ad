// build: gcc -O2 -g {src} -o {exe} -ldl
// Loads the libpython that it is given only once it runs, and has that run some code.
#include <dlfcn.h>

int main(int count, char **arguments)
{
    void *python = count == 3 ? dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL) : 0;
    if (!python)
        return 2;
    ((void (*)(void))dlsym(python, "Py_Initialize"))();
    int status = ((int (*)(const char *))dlsym(python, "PyRun_SimpleString"))(arguments[2]);
    ((void (*)(void))dlsym(python, "Py_Finalize"))();
    return status;
}
