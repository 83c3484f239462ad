"""Gives a pool two jobs, the second three times as large. The workers run no line of this file."""

import hashlib
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

STEPS = 400_000
derive = partial(hashlib.pbkdf2_hmac, "sha256", b"word", b"salt")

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
                list(pool.map(derive, [STEPS] * 2))  # small job
                list(pool.map(derive, [3 * STEPS] * 2))  # large job
