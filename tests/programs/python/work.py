"""What the other programs here share."""

import time


def for_cpu(seconds):
    """Counts until the calling thread has run for so long."""
    end = time.thread_time() + seconds
    count = 0
    while time.thread_time() < end:
        yield count
        count += 1


def hot_spot(seconds):
    for _ in for_cpu(seconds):
        total = 0
        for i in range(20000):
            total += i
