"""Makes a million calls that do next to nothing, and prints the least seconds that a round of them took.

With "cProfile" or "hook" it does so under cProfile, or under a C profile hook that does nothing.
"""

import cProfile
import ctypes
import sys
import time


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def round_s() -> float:
    start = time.perf_counter()
    fibonacci(24)
    return time.perf_counter() - start


if sys.argv[1:] == ["cProfile"]:
    cProfile.Profile().enable()
elif sys.argv[1:] == ["hook"]:
    # Given a null object, this C function returns 0 at once.
    ctypes.pythonapi.PyEval_SetProfile(ctypes.pythonapi.PyCallable_Check, None)
print(min(round_s() for _ in range(7)))
