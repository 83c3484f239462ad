"""Predicts rain from weather stations' readings, so many times over. With `write`, it makes them up."""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

STATIONS, HOURS = 100, 1500
READINGS = ["pressure", "humidity", "wind", "heat"]


def write() -> None:
    random = np.random.default_rng(1)
    names = [f"station-{number}" for number in range(STATIONS)]
    hours = pd.date_range("2020-01-01", periods=HOURS, freq="h")
    index = pd.MultiIndex.from_product([names, hours], names=["station", "time"])
    table = pd.DataFrame(random.normal(size=(len(index), len(READINGS))), index, READINGS)
    table["rain"] = table["humidity"] - table["pressure"] * table["wind"] > random.normal(size=len(index))
    table.to_csv("readings.csv", float_format="%.3f")


def predict() -> None:
    table = pd.read_csv("readings.csv", parse_dates=["time"]).sort_values(["station", "time"])
    by_station = table.groupby("station")[READINGS]
    recent = by_station.rolling(6).mean().droplevel("station").add_suffix("_recent")
    table = table.join(recent).merge(by_station.std().add_suffix("_spread"), on="station").dropna()
    table["hour"] = table["time"].dt.hour
    some = table.sample(16000, random_state=1)
    for model in (
        make_pipeline(StandardScaler(), LogisticRegression()),
        RandomForestClassifier(10, random_state=1),
        HistGradientBoostingClassifier(max_iter=40, random_state=1),
    ):
        print(cross_val_score(model, some.drop(columns=["station", "time", "rain"]), some["rain"], cv=3))


if sys.argv[1:] == ["write"]:
    write()
else:
    for _ in range(int(sys.argv[1])):
        predict()
