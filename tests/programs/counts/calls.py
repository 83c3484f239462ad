"""Calls whose counts are known. With an argument, also in threads and in children."""

import os
import subprocess
import sys
import threading


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def numbers(count):
    yield from range(count)


class Counter:
    def __init__(self):
        self.total = 0

    def add(self, value):
        self.total += value


def work():
    counter = Counter()
    for value in numbers(1000):
        counter.add(value)
    return counter.total + fibonacci(15)


print(work(), flush=True)
if len(sys.argv) > 1:
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if os.fork() == 0:
        work()
        os._exit(0)
    os.wait()
    subprocess.run([sys.executable, __file__], check=True)
