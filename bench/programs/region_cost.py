"""Prints what a region costs, in seconds, and what a context manager that does nothing costs."""

import contextlib
import importlib
import timeit

CALLS = 2000

for what, manager in [
    ("floor", contextlib.nullcontext()),
    ("one", importlib.import_module("sonde").region("stencil")),
]:
    rounds = timeit.repeat("with manager: pass", globals={"manager": manager}, number=CALLS, repeat=50)
    print(what, min(rounds) / CALLS)
