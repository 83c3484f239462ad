"""A real kill by a cgroup of version 2, on the emulated machine, where the tests are root."""

import json
import subprocess

import pytest

from harness import PROGRAMS, SONDE, line_of

HOLDERS = "memory/holders.c"

# With memory.oom.group the kernel kills sonde and its collector too, as some schedulers have it do.
SCRIPT = """sonde=$1; cp /results/holders /tmp; cd /tmp
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
    for together in 0 1; do
        group=/sys/fs/cgroup/job$together
        mkdir $group; echo 200M >$group/memory.max; echo $together >$group/memory.oom.group
        sh -c 'echo $$ >$0/cgroup.procs; exec "$@"' $group \\
            "$sonde" -q -o $together.sonde ./holders until_killed || true
        awk '/^workingset_refault_file/ { print $2 }' $group/memory.stat >/results/$together.refaults
        "$sonde" report $together.sonde --json >/results/$together.json
    done"""


def test_the_table_outlives_the_kill(emulate, tmp_path):
    compiler = ["aarch64-linux-gnu-gcc", "-O1", "-g", "-fno-builtin", "-pthread"]
    subprocess.run([*compiler, PROGRAMS / HOLDERS, "-o", tmp_path / "holders"], check=True)
    emulate(SCRIPT, SONDE, SONDE_GUEST_RESULTS=str(tmp_path), SONDE_GUEST_LIMIT="120")
    for together, ending, least_mib in [(0, "out_of_memory", 70), (1, "without_notice", 10)]:
        report = json.loads((tmp_path / f"{together}.json").read_text())
        mib = {row["line"]: row["resident_bytes"] / (1 << 20) for row in report["memory_lines"]}
        assert (report["ending"], report["memory_bytes"]["limit"]) == (ending, 200 << 20)
        assert mib[line_of(HOLDERS, "culprit")] == pytest.approx(100, abs=5)
        assert mib[line_of(HOLDERS, "last straw")] > least_mib
        # If sonde and the job drop each other's code from memory, they read 100,000 pages again.
        assert int((tmp_path / f"{together}.refaults").read_text()) < 50_000
