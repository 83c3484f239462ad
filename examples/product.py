"""A matrix product, one element at a time. docs/guides/slow.md makes it faster."""

import numpy as np
from numpy.typing import NDArray

SIZE = 200


def multiply(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    rows = range(SIZE)
    return np.array([[sum(a[i] * b[:, j]) for j in rows] for i in rows])


a = np.arange(SIZE * SIZE, dtype=np.float64).reshape(SIZE, SIZE) % 7
print(f"trace {multiply(a, a).trace():.0f}")
