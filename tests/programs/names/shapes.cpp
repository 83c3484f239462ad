// build: g++ -O2 -g -fopenmp {src} -o {exe}
// Spends its time in each kind of C++ function whose name needs work. Tests find loops by their comments.
#include <cstdlib>
#include <string>

#define KEEP __attribute__((noinline))

static volatile double sink;
static long rounds;

namespace physics
{

__attribute__((always_inline)) inline double step(double x)
{
    for (long i = 0; i < rounds; i++) // in step
        x = x / 1.0001 + 0.5;
    return x;
}

struct Pair {
    std::string compute(int scale) const;
};

KEEP std::string Pair::compute(int scale) const
{
    sink = step(scale); // calls step
    return "done";
}

template <typename T> KEEP T relax(T x)
{
    for (long i = 0; i < rounds; i++)
        x = x / 3 + 1;
    return x;
}

namespace
{
struct Hidden {
    KEEP static void churn()
    {
        for (long i = 0; i < rounds; i++)
            sink = sink / 3 + 1;
    }
};
} // namespace

KEEP void sweep(double seed)
{
    auto body = [seed](int scale) KEEP {
        for (long i = 0; i < rounds; i++)
            sink = sink / scale + seed;
    };
    body(static_cast<int>(seed));
}

KEEP void solve(double seed)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (long i = 0; i < 4 * rounds; i++) // in the parallel loop
        sum += seed / static_cast<double>(i + 1);
    sink = sum;
}

} // namespace physics

int main(int argc, char **argv)
{
    rounds = argc > 1 ? std::atol(argv[1]) : 20000000;
    physics::Pair().compute(argc);
    sink = physics::relax<double>(argc);
    physics::Hidden::churn();
    physics::sweep(argc + 2);
    physics::solve(argc);
}
