"""Usage: interrupted.py DEPTH IDLE_THREADS SECONDS

Prints the share of its time that a busy Python thread loses to interruptions, below a stack of so many
different functions. A slowdown of 1% is lost in the noise of a wall time, but not in the gaps between two
steps of a microsecond.
"""

import statistics
import sys
import threading
import time

LEAST_GAP_NS = 3000
BLOCK_NS = 100_000_000


def leaf(count: int) -> int:
    return count + 1


def branch(count: int) -> int:
    return leaf(count) + leaf(count)


def lost_share() -> float:
    lost_ns = 0
    start_ns = before_ns = time.perf_counter_ns()
    while before_ns < start_ns + BLOCK_NS:
        branch(1)
        now_ns = time.perf_counter_ns()
        if now_ns - before_ns > LEAST_GAP_NS:
            lost_ns += now_ns - before_ns
        before_ns = now_ns
    return lost_ns / (before_ns - start_ns)


def measure() -> None:
    blocks = round(float(sys.argv[3]) * 1e9 / BLOCK_NS)
    print(statistics.median(lost_share() for _ in range(blocks)))


depth, idle_threads = map(int, sys.argv[1:3])
for _ in range(idle_threads):
    threading.Thread(target=time.sleep, args=[1000], daemon=True).start()
levels = [f"def level_{level}():\n    level_{level + 1}()\n" for level in range(depth)]
exec("".join(levels) + "level_0()", {f"level_{depth}": measure})
