"""`packages.py CASE` has a fault. With `repaired` it does the same work, changed as the advice says."""

import gc
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor


def table(rows):
    import numpy as np
    import pandas as pd

    return pd.DataFrame({"a": np.arange(rows) + 1.0, "b": np.arange(rows) / 7})


def apply(is_repaired):
    def speed(row):
        return row.a * row.b / (row.a + row.b)

    df = table(40000)
    df["speed"] = speed(df) if is_repaired else df.apply(speed, axis=1)  # apply


def iterrows(is_repaired):
    df, total = table(50000), 0
    if is_repaired:
        for row in df.itertuples():
            total += row.a * row.b
    else:
        for _, row in df.iterrows():  # iterrows
            total += row["a"] * row["b"]


def concat(is_repaired):
    import pandas as pd

    piece = table(500)
    df, pieces = piece, [piece]
    for _ in range(700):
        if is_repaired:
            pieces.append(piece)
        else:
            df = pd.concat([df, piece])  # concat
    return pd.concat(pieces) if is_repaired else df


def vstack(is_repaired):
    import numpy as np

    piece = np.ones(50)
    rows, pieces = piece, [piece]
    for _ in range(3500):
        if is_repaired:
            pieces.append(piece)
        else:
            rows = np.vstack([rows, piece])  # vstack
    return np.vstack(pieces) if is_repaired else rows


def window(_):
    import numpy as np

    recent = np.ones(200000)
    for value in range(20000):
        recent = np.append(recent[1:], value)


def sparse(is_repaired):
    from scipy.sparse import csr_matrix, lil_matrix

    matrix = (lil_matrix if is_repaired else csr_matrix)((8000, 8000))
    for row in range(8000):
        matrix[row, row] = 2.0  # sparse
    return matrix.tocsr()


def map_elements(is_repaired):
    import polars as pl

    df, x = pl.select(x=pl.int_range(0, 6000000)), pl.col("x")
    df.select(x + 1 if is_repaired else x.map_elements(lambda value: value + 1, pl.Int64))  # map_elements


def compress(is_repaired):
    import gzip
    import random

    data = bytes(random.choices(b"ACGT", k=100000)) * 11
    gzip.compress(data, compresslevel=1 if is_repaired else 9)  # compress


def cells(is_repaired):
    df = table(5000).assign(c=0.0)
    if is_repaired:
        df["c"] = df.a * df.b
    else:
        for row in df.index:
            df.loc[row, "c"] = df.loc[row, "a"] * df.loc[row, "b"]  # cells


def heads(_):
    df = table(30)
    for _ in range(40000):
        df.head()  # it calls iloc


def query(is_repaired):
    import sqlite3

    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE genes (name TEXT)")
    db.executemany("INSERT INTO genes VALUES (?)", ([f"g{number}"] for number in range(30000)))
    if is_repaired:
        db.execute("CREATE INDEX IF NOT EXISTS genes_name ON genes(name)")
    for number in range(1100):
        db.execute("SELECT * FROM genes WHERE name = ?", [f"g{number}"]).fetchall()  # query


def imap(is_repaired):
    with multiprocessing.Pool(2) as pool:
        sum(pool.imap(abs, range(50000), chunksize=100 if is_repaired else 1))  # imap


def unused_import(is_repaired):
    if not is_repaired:
        import sklearn.ensemble  # noqa: F401  # unused_import


def one_input(_):
    import numpy as np  # many_starts

    np.arange(10).sum()


def many_starts(is_repaired):
    for _ in range(8):
        if is_repaired:
            one_input(None)
        else:
            subprocess.run([sys.executable, __file__, "one_input"], check=True)


def solve(_):
    import numpy as np

    matrix = np.random.default_rng(1).random((400, 400))
    for _ in range(50):
        matrix @ matrix


def workers(_):
    with multiprocessing.Pool(2) as pool:
        pool.map(solve, range(4))


def naps(_):
    import numpy as np

    matrix = np.ones((200, 200))
    for _ in range(20):
        matrix @ matrix
        time.sleep(0.04)


def add_up(count):
    total = 0
    for value in range(count):
        total += value * value % 7
    return total


def loop(is_repaired):
    import numpy as np

    for _ in range(100):
        (np.arange(100000) ** 2 % 7).sum() if is_repaired else add_up(100000)


def threads(is_repaired):
    with (ProcessPoolExecutor if is_repaired else ThreadPoolExecutor)(2) as pool:
        list(pool.map(add_up, [6000000] * 2))


def garbage(is_repaired):
    if is_repaired:
        gc.disable()
    points = [{"at": [value]} for value in range(1200000)]
    gc.enable()
    return len(points)


def garbage_at_exit(_):
    import atexit

    gc.disable()
    sys.modules["kept"] = list(map(list, zip(range(500000))))
    for _ in range(20):
        atexit.register(gc.collect)


if __name__ == "__main__":
    globals()[sys.argv[1]](len(sys.argv) > 2)
