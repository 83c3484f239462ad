"""Each kind of frame, in each kind of thread, with names of each width."""

import asyncio
import threading
import zlib

from work import for_cpu, hot_spot

SECONDS = 0.1


def generator():
    yield hot_spot(SECONDS)


async def coroutine():
    await asyncio.sleep(0)
    hot_spot(SECONDS)


async def task():
    await coroutine()


class Thing:
    def __init__(self, seconds):
        hot_spot(seconds)


def constructs():
    for count in range(100):  # by the last, the call has been specialised
        Thing(SECONDS if count == 99 else 0)


def without_the_lock():
    noise = bytes(range(256)) * 4000
    for _ in for_cpu(SECONDS):
        zlib.crc32(noise)  # unlocked


def größe():
    计算()


def 计算():
    𠀀()


def 𠀀():
    hot_spot(SECONDS)


def deep(depth):
    return deep(depth - 1) if depth else hot_spot(3 * SECONDS)  # such a stack is sampled seldom


thread = threading.Thread(target=without_the_lock)
thread.start()
thread.join()
list(generator())
asyncio.run(task())
constructs()
größe()
deep(800)
