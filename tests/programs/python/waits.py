"""Two threads take turns with the GIL, and then the main thread sleeps."""

import threading
import time

from work import hot_spot


def competes():
    hot_spot(0.3)


def naps():
    time.sleep(0.4)  # nap


threads = [threading.Thread(target=competes) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
naps()
