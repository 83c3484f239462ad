// A matrix product, written the way the formula reads. docs/guides/slow.md makes it faster.
#include <cstdio>
#include <vector>

constexpr int size = 768;
using matrix = std::vector<double>;

matrix multiply(const matrix &a, const matrix &b)
{
    matrix c(size * size);
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            for (int k = 0; k < size; k++)
                c[i * size + j] += a[i * size + k] * b[k * size + j];
    return c;
}

int main()
{
    matrix a(size * size);
    for (int i = 0; i < size * size; i++)
        a[i] = i % 7;
    matrix c = multiply(a, a);
    double trace = 0;
    for (int i = 0; i < size; i++)
        trace += c[i * size + i];
    std::printf("trace %.0f\n", trace);
}
