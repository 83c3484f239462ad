"""What the benchmarks share.

A file in bench/groups/ defines `measure() -> Iterator[Row]`, and is found by its name. It is called in an
empty folder that is removed afterwards.
"""
