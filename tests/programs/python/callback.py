"""Script, C, script and C again, both running and blocked."""

import ctypes
import sys

from work import for_cpu

library = ctypes.CDLL(sys.argv[1])


def inner():
    for _ in for_cpu(0.2):
        library.burns()
    library.sleeps()  # sleep


@ctypes.CFUNCTYPE(None)
def callback():
    inner()


def middle():
    library.calls_back(callback)


def outer():
    middle()


outer()
