"""Spends 75 and 25% of its time in two functions, beside some idle threads, for ever."""

import sys
import threading


def spin(steps):
    total = 0
    for step in range(steps):
        total += step % 7
    return total


def most():
    return spin(30000)


def rest():
    return spin(10000)


for _ in range(int(sys.argv[1])):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print("ready", flush=True)
while True:
    most()  # most
    rest()
