"""Two lines of one function take 70% and 30% of its time, and two callers never share a callee."""

from work import for_cpu


def split():
    [i % 7 for i in [1] * 7000]  # seventy
    [i % 7 for i in [1] * 3000]  # thirty


def x():
    return sum(range(9))


def y():
    yield sum(range(9))


def a():
    return x()


def b():
    return [*y()]


for _ in for_cpu(1):
    split()
for _ in for_cpu(0.5):
    for _ in range(1000):
        a()
        b()
