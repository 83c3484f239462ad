"""Spends so many seconds deep in a stack, 30% in one function and 70% in another, in turns of eight ticks.

Then it makes long system calls, and prints their time.
"""

import os
import sys
import time


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(3000))


def less():
    spin(0.0096)


def in_kernel():
    os.getrandom(16 << 20)


def more():
    spin(0.0224)


def descend(depth):
    if depth:
        descend(depth - 1)
    while time.thread_time() < float(sys.argv[1]):
        less()
        more()


descend(600)
kernel_s = 0
for _ in range(30):
    kernel_s -= time.thread_time()
    in_kernel()
    kernel_s += time.thread_time()
    more()
print(kernel_s)
