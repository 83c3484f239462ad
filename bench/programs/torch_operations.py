"""Prints the seconds that one small PyTorch operation takes; with an argument, under torch.profiler."""

import contextlib
import importlib
import os
import statistics
import sys
import time

torch = importlib.import_module("torch")
values = torch.ones(1024, device="cuda")


def seconds_each(count: int) -> float:
    start = time.perf_counter()
    for _ in range(count // 3):
        torch.relu(values * 2 + values)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


seconds_each(3000)
with torch.profiler.profile() if sys.argv[1:] else contextlib.nullcontext():
    print(statistics.median(seconds_each(9000) for _ in range(15)), flush=True)
    os._exit(0)  # torch.profiler would now take many seconds to sort out its events
