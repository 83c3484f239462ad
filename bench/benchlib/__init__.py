"""What the benchmarks share.

A file in bench/groups/ defines `measure() -> Iterator[Row]`, and is found by its name. It is called in a
process of its own, in an empty folder that is removed afterwards. If this machine cannot run it, it says why
and gives no rows. Its rows go to the table whose opening comment has its name, in docs/dev/benchmarks.md or
docs/overhead.md.
"""
