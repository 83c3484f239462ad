"""A simulation that saves one row of every 25th step, and leaks. docs/guides/memory.md finds the line."""

import numpy as np

grid = np.linspace(0, 1, 1000 * 1000).reshape(1000, 1000)
edges = []
for step in range(2000):
    grid = np.sqrt(grid)
    if step % 25 == 0:
        smooth = (grid + grid.T) / 2
        edges.append(smooth[0])
print(f"mean {np.mean(edges):.3f}")
