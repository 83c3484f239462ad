// build: gcc -O2 -g -rdynamic {src} -o {exe}
// What a Python 3.99 would show of itself; or, with VERSION, a build of a known one whose objects differ.
#ifndef VERSION
#define VERSION 0x036300f0
#endif
const unsigned long Py_Version = VERSION;
char _PyRuntime[64];
long PyCode_Type[8] = {[4] = 4096};

void PyEval_EvalCode(void)
{
}

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void)
{
    for (volatile int i = 0; i < 100000000; i++) {
    }
}

int main(void)
{
    _PyEval_EvalFrameDefault();
}
