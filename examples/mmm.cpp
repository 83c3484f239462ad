// Multiplies two matrices twice. The arithmetic is the same, but one order of the loops suits the cache.
//
//     g++ -O2 -g -o mmm mmm.cpp && sonde ./mmm 1200
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct matrix {
    size_t size;
    std::vector<double> cells;

    explicit matrix(size_t size) : size(size), cells(size * size)
    {
    }

    double &at(size_t row, size_t column)
    {
        return cells[row * size + column];
    }

    double at(size_t row, size_t column) const
    {
        return cells[row * size + column];
    }
};

matrix wave(size_t size, double frequency)
{
    matrix result(size);
    for (size_t i = 0; i < result.cells.size(); i++)
        result.cells[i] = std::sin(frequency * i);
    return result;
}

// Each step of the inner loop moves a whole row through b, and so to another cache line.
matrix multiply_down_columns(const matrix &a, const matrix &b)
{
    matrix c(a.size);
    for (size_t i = 0; i < c.size; i++)
        for (size_t k = 0; k < c.size; k++)
            for (size_t j = 0; j < c.size; j++)
                c.at(i, k) += a.at(i, j) * b.at(j, k);
    return c;
}

matrix multiply_along_rows(const matrix &a, const matrix &b)
{
    matrix c(a.size);
    for (size_t i = 0; i < c.size; i++)
        for (size_t j = 0; j < c.size; j++)
            for (size_t k = 0; k < c.size; k++)
                c.at(i, k) += a.at(i, j) * b.at(j, k);
    return c;
}

double largest_difference(const matrix &a, const matrix &b)
{
    double largest = 0;
    for (size_t i = 0; i < a.cells.size(); i++)
        largest = std::fmax(largest, std::fabs(a.cells[i] - b.cells[i]));
    return largest;
}

int main(int argc, char **argv)
{
    long size = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1200;
    if (size < 1 || size > 20000) {
        std::fprintf(stderr, "usage: %s [SIZE], from 1 to 20000\n", argv[0]);
        return 2;
    }
    matrix a = wave(size, 0.3), b = wave(size, 0.7);
    matrix slow = multiply_down_columns(a, b);
    matrix fast = multiply_along_rows(a, b);
    std::printf("%ld x %ld: the two products differ by %g\n", size, size, largest_difference(slow, fast));
}
