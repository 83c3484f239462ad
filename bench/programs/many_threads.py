"""Computes with NumPy for ever, beside 100 threads that wait."""

import threading

import numpy

for _ in range(100):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
numbers = numpy.arange(100_000.0)
print("Step", flush=True)
while True:
    numpy.sin(numbers)
