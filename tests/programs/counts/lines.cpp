// build: g++ -O0 -g --coverage {src} -o {exe}
// Lines whose counts are known, one of them in two instances of a template.
#include <cstdio>
#include <cstdlib>

template <typename T> T twice(T value)
{
    return value + value; // template
}

void never()
{
    std::puts("never"); // never
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0;
    double sum = 0;
    for (long i = 0; i < rounds; i++) {
        sum += twice(0.5); // body
        if (i % 10 == 0)
            sum += (double)twice(i); // tenth
    }
    if (sum < 0)
        never();
    std::printf("%g\n", sum);
}
