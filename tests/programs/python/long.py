"""Spends so many seconds deep in a stack, 30% in one function and 70% in another, in turns of eight ticks."""

import sys
import time


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(3000))


def less():
    spin(0.0096)


def more():
    spin(0.0224)


def descend(depth):
    if depth:
        descend(depth - 1)
    while time.thread_time() < float(sys.argv[1]):
        less()
        more()


descend(600)
