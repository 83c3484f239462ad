"""For so many seconds of CPU time, does what makes the interpreter's frames least safe to read."""

import contextlib
import os
import sys
import threading
import time
import zlib


def threads():
    started = [threading.Thread(target=recurse, args=[20]) for _ in range(8)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def recurse(depth=900):
    return recurse(depth - 1) if depth else 0


def through_c(depth=100):
    return list(map(through_c, [depth - 1])) if depth else 0


def chain(depth):
    yield from chain(depth - 1) if depth else range(20)


def generators():
    sum(a + b for a, b in zip(chain(30), chain(3)))
    next(chain(10))


def freed_code():
    exec("class C:\n def f(self): return [i for i in range(50)]\nC().f()", {})


def fail(depth):
    return fail(depth - 1) if depth else 1 / 0


def errors():
    with contextlib.suppress(ZeroDivisionError):
        fail(200)


def outlives_the_interpreter():
    noise = os.urandom(1 << 22)
    while True:
        zlib.compress(noise)


while time.process_time() < float(sys.argv[1]):
    threads()
    for _ in range(10):
        for step in recurse, through_c, generators, freed_code, errors:
            step()
threading.Thread(target=outlives_the_interpreter, daemon=True).start()
time.sleep(0.02)
print("ok")
