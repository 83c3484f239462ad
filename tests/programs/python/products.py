"""A matrix product by three loops, beside one by BLAS."""

import sys

import numpy as np  # import


def by_loops(a, b):
    size = range(len(a))
    c = [[0.0 for _ in size] for _ in size]
    for i in size:
        for j in size:
            for k in size:
                c[i][k] += a[i][j] * b[j][k]  # inner
    return c


def by_blas(a, b):
    return a @ b  # blas


small, large = np.ones((100, 100)).tolist(), np.ones((300, 300))
for _ in range(int(sys.argv[1])):
    by_loops(small, small)
    by_blas(large, large)
