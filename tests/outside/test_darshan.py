"""Sonde and Darshan both count a job that runs under the two."""

import os

import pytest


@pytest.mark.skipif(
    "SONDE_BENCH_DARSHAN" not in os.environ, reason="SONDE_BENCH_DARSHAN names no libdarshan.so"
)
def test_beside_darshan(sonde, build):
    settings = {"LD_PRELOAD": os.environ["SONDE_BENCH_DARSHAN"], "DARSHAN_ENABLE_NONMPI": "1"}
    run = sonde.profile(
        build("files/streams.cpp"), env=os.environ | settings | {"DARSHAN_LOGPATH": str(sonde.folder)}
    )
    assert [row["written_bytes"] for row in run.json["files"] if row["name"] == "data"] == [100_000]
    assert list(sonde.folder.glob("*streams*.darshan"))
