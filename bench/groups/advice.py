"""What following each piece of advice gains: the time or resource afterwards, as a share of that before."""

import sys
from collections.abc import Iterator

from benchlib.command import Unmeasured
from benchlib.gpu_remedies import ON_A_GPU
from benchlib.nvidia import has_gpu
from benchlib.remedies import ANYWHERE, WITH_COUNTERS, has_counters
from benchlib.table import Row


def measure() -> Iterator[Row]:
    on_a_gpu = ON_A_GPU if has_gpu("some of advice") else []
    for remedy in [*ANYWHERE, *(WITH_COUNTERS if has_counters() else []), *on_a_gpu]:
        share = None
        try:
            share = remedy.share_left(*remedy.try_out())
        except Unmeasured as error:
            print(error, file=sys.stderr)
        resource = f" ({remedy.saves.name})" if remedy.saves.name else ""
        yield Row(f"`{remedy.rule}`, {remedy.name}{resource}", "%", {"sonde": share}, 0.9)
