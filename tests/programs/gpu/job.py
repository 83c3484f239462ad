"""Gives the stand-in GPU work from three lines, with one native stack. The argument is how often."""

import ctypes
import sys

driver = ctypes.CDLL("libcuda.so.1")
driver.cuInit(0)
driver.use_device(0)
name = b"scripted"
for i in range(int(sys.argv[1])):
    driver.launch(name, 1, 0, 10)  # small
    if i % 3 == 0:
        driver.launch(name, 1, 0, 10)  # third
    driver.launch(name, 64, 0, 100)  # large
driver.synchronize()
