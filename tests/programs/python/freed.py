"""Functions that differ only in their names take each other's places in memory."""

import gc

from work import for_cpu


def after_aa():
    sum(range(10000))


def after_bb():
    sum(range(10000))


gc.disable()
for count in for_cpu(0.5):
    letters = "aa" if count % 2 else "bb"
    names = {"work": after_aa if count % 2 else after_bb}
    exec(f"def made_{letters}():\n    work()\nmade_{letters}()", names)
    names.clear()
