"""A small analysis in pandas: it parses, groups, joins and sorts."""

import io

import numpy as np
import pandas as pd

ROWS = 600_000
random = np.random.default_rng(1)
made = pd.DataFrame({"key": random.integers(0, 50_000, ROWS), "x": random.random(ROWS)})
made["name"] = "sample-" + made["key"].astype(str)
table = pd.read_csv(io.StringIO(made.to_csv(index=False)))
means = table.groupby("name")["x"].agg(["mean", "std"]).reset_index()
joined = table.merge(means, on="name").sort_values(["key", "x"])
joined["score"] = (joined["x"] - joined["mean"]) / joined["std"]
print(joined["score"].abs().mean())
