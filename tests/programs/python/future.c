// build: gcc -O2 -g -rdynamic {src} -o {exe}
// What a Python 3.99 would show of itself.
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[64];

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
