"""Each way to start another Python does its work under a function of its own."""

import multiprocessing
import subprocess
import sys

from work import hot_spot

SECONDS = 0.1


def by_fork():
    hot_spot(SECONDS)


def by_spawn():
    hot_spot(SECONDS)


def by_forkserver():
    hot_spot(SECONDS)


def by_subprocess():
    hot_spot(SECONDS)


if __name__ == "__main__" and sys.argv[1:]:
    by_subprocess()
elif __name__ == "__main__":
    hot_spot(SECONDS)  # so that the forked child uses what its parent has told of this code
    for method in "fork", "spawn", "forkserver":
        child = multiprocessing.get_context(method).Process(target=globals()[f"by_{method}"])
        child.start()
        child.join()
    subprocess.run([sys.executable, __file__, "child"], check=True)
