// Something to compile: it reads a matrix, and solves a system with it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double *part_read(FILE *file, size_t count)
{
    double *values = calloc(count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        if (fread(&values[i], sizeof *values, 1, file) != 1)
            values[i] = NAN;
    return values;
}

static void swap(double *one, double *other)
{
    double kept = *one;
    *one = *other;
    *other = kept;
}

void part_solve(size_t size, double matrix[size][size], double right[size])
{
    for (size_t step = 0; step < size; step++) {
        size_t pivot = step;
        for (size_t row = step; row < size; row++)
            if (fabs(matrix[row][step]) > fabs(matrix[pivot][step]))
                pivot = row;
        for (size_t column = 0; column < size; column++)
            swap(&matrix[step][column], &matrix[pivot][column]);
        swap(&right[step], &right[pivot]);
        for (size_t row = step + 1; row < size; row++) {
            double factor = matrix[row][step] / matrix[step][step];
            for (size_t column = step; column < size; column++)
                matrix[row][column] -= factor * matrix[step][column];
            right[row] -= factor * right[step];
        }
    }
    for (size_t row = size; row--;) {
        for (size_t column = row + 1; column < size; column++)
            right[row] -= matrix[row][column] * right[column];
        right[row] /= matrix[row][row];
    }
}
