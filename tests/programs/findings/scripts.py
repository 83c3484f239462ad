"""`scripts.py CASE` has a fault, and `scripts.py CASE repaired` does the same work without it."""

import gc
import pickle
import sys
import threading
import time
from hashlib import sha256


def loop(is_repaired):
    import numpy as np

    values = np.arange(20000.0)
    until = time.thread_time() + 0.6
    while time.thread_time() < until:
        if is_repaired:
            np.sin(values).sum()
        else:
            total = 0
            for value in range(20000):
                total += value * value % 7  # loop


def helper(_):
    def height(x):
        return ((x * x + 1) * x + 2) * x % 7 + (x * x - 3) * x % 11  # helper

    until = time.thread_time() + 0.6
    while time.thread_time() < until:
        for value in range(20000):
            height(value)


def appending(_):
    import numpy as np

    until = time.thread_time() + 0.6
    values = np.zeros(40000)
    while time.thread_time() < until:
        values = np.append(values, 1.0)  # appending


def appending_to_a_copy(_):
    import numpy as np

    until = time.thread_time() + 0.6
    values = np.zeros(40000)
    while time.thread_time() < until:
        longer = np.append(values, 1.0)  # to a copy
    return longer


def builtins(_):
    values = [value * 7919 % 100003 for value in range(100000)]

    def pack():
        return len(pickle.dumps(values))

    until = time.thread_time() + 0.6
    while time.thread_time() < until:
        sorted(values)
        for _ in range(20):
            pack()


def garbage(is_repaired):
    if is_repaired:
        gc.disable()
    until = time.thread_time() + 0.6
    while time.thread_time() < until:
        points = list(map(list, zip(range(300000))))  # garbage
        points.clear()


def threads(is_repaired):
    block = bytes(1 << 22)

    def work():
        until = time.thread_time() + (0.45 if is_repaired else 0.2)
        while time.thread_time() < until:  # turn
            sha256(block) if is_repaired else sum(range(100000))  # threads

    workers = [threading.Thread(target=work) for _ in range(2 if is_repaired else 3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


globals()[sys.argv[1]](len(sys.argv) > 2)
