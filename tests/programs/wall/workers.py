"""Gives a pool two jobs, the second three times as large. The workers run no line of this file."""

import hashlib
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

STEPS = 400_000
derive = partial(hashlib.pbkdf2_hmac, "sha256", b"word", b"salt")


def cpu_s():
    children = (Path(f"/proc/{child.pid}/schedstat") for child in multiprocessing.active_children())
    return time.process_time() + sum(int(path.read_text().split()[0]) for path in children) / 1e9


def steps_in(seconds):
    start_s = time.thread_time()
    derive(50_000)
    return int(50_000 * seconds / (time.thread_time() - start_s))


if __name__ == "__main__":
    kind = sys.argv[1]
    if kind == "commands":
        command = [sys.argv[2], "1"]
        subprocess.run([*command, "0.25", "0"], stdout=subprocess.DEVNULL, check=True)  # small command
        subprocess.run([*command, "0.75", "0"], stdout=subprocess.DEVNULL, check=True)  # large command
    else:
        threads = kind.endswith("threads")
        with ThreadPoolExecutor(2) if threads else multiprocessing.get_context("fork").Pool(2) as pool:
            if kind.startswith("uneven"):
                list(pool.map(derive, [5 * STEPS, STEPS]))
            else:
                steps = steps_in(0.4)
                start_s = cpu_s()
                list(pool.map(derive, [steps] * 2))  # small job
                middle_s = cpu_s()
                list(pool.map(derive, [3 * steps] * 2))  # large job
                print(middle_s - start_s, cpu_s() - middle_s)
