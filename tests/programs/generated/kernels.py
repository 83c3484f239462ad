import time

import numba
import numpy as np


@numba.njit
def relax(grid):
    for _ in range(20):
        for i in range(1, grid.size - 1):
            grid[i] = np.sin(grid[i - 1]) + 0.5 * grid[i + 1]


grid = np.ones(100_000)
relax(grid)
end_s = time.process_time() + 0.8
while time.process_time() < end_s:
    relax(grid)  # call
