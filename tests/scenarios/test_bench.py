"""bench/run itself, on a copy with groups that measure nothing."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from benchlib.manual import all_tables
from benchlib.slowdown import mean_and_error
from benchlib.table import Estimate, Row
from harness import ROOT

GROUPS = {
    "good": 'yield Row("Quick", "ms", {"sonde": 0.001, "peer": None}, 0.002)',
    "slow": 'yield Row("Late", "s", {"sonde": 3}, 2); yield Row("Free", "s", {"sonde": 1})',
    "broken": 'yield Row("Half", "s", {"sonde": 1}); raise KeyError("lost")',
    "stuck": 'yield command("sleep", 100).wall_s()',
    "absent": "yield from []",
}
PAGES = {
    "docs/dev/benchmarks.md": ["<!-- score -->", "<!-- groups: slow stuck absent -->"],
    "docs/overhead.md": ["<!-- groups: good broken -->"],
    "README.md": ["<!-- headlines -->\n| | sonde | Others |\n| Quick | 9 ms | peer 9 ms |"],
}
ELSEWHERE = """noise
| `absent` | Far | 1 s |  |  | 2 s | met |
| `broken` | Whole | 2 s |  |  |  |  |
| `stuck` | Unfinished | 2 s |  |  |  |  |

Measured (`absent`, `broken`) on another machine, 2020-01-01.
"""


@pytest.fixture
def bench(tmp_path):
    shutil.copytree(ROOT / "bench/benchlib", tmp_path / "bench/benchlib")
    for folder in "bench/groups", "docs/dev":
        (tmp_path / folder).mkdir(parents=True)
    for name, body in GROUPS.items():
        imports = "from benchlib.command import command\nfrom benchlib.table import Row\n"
        (tmp_path / f"bench/groups/{name}.py").write_text(f"{imports}def measure():\n    {body}\n")
    for name, blocks in PAGES.items():
        (tmp_path / name).write_text("".join(f"Prose.\n{block}\n<!-- end -->\n" for block in blocks))

    def run(*words, limit_s=60):
        environment = os.environ | {"PYTHONPATH": "bench", "SONDE_BENCH_LIMIT_S": str(limit_s)}
        words = [sys.executable, "-m", "benchlib", *words]
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return done, "".join((tmp_path / name).read_text() for name in PAGES)

    return run


def test_groups_that_do_not_finish_keep_their_rows_and_the_rest_go_on(bench, tmp_path):
    (tmp_path / "elsewhere").write_text(ELSEWHERE)
    assert bench("--write-from", "elsewhere")[0].returncode == 0
    done, page = bench("--write", "broken", "absent", "good", "slow")
    assert done.returncode == 2
    assert done.stderr.endswith("Left out: absent\nMissed a target: slow\nFailed: broken\n")
    assert "| `good` | Quick | 1 ms |  | peer n/a | 2 ms | met |\n| `broken` | Whole |" in page
    assert "| `slow` | Late | 3 s |  |  | 2 s | **missed** |\n| | Free |" in page
    assert "Measured (`absent`) on another machine, 2020-01-01.\n" in page
    assert "Of 3 targets, 2 are met. **Missed:** 1 in `slow`." in page
    assert "Half" not in page and "Unfinished" not in page and page.count("Prose.") == 4
    assert "| Quick | 1 ms | peer n/a |\n" in page

    (tmp_path / "output").write_text(done.stdout)
    assert bench("--write-from", "output")[1] == page


def test_a_group_that_hangs_is_ended(bench):
    done, _ = bench("stuck", limit_s=0.5)
    assert done.returncode == 2 and "stuck failed: it was ended" in done.stderr


def test_the_manual_has_a_table_for_every_group():
    comments = [line for line in all_tables().splitlines() if "<!-- groups:" in line]
    placed = [name for line in comments for name in line.split()[2:-1]]
    assert sorted(placed) == sorted(path.stem for path in (ROOT / "bench/groups").glob("*.py"))


@pytest.mark.parametrize("rounds", [2, 3, 6, 8, 11, 16])
def test_an_interval_covers_the_truth_19_times_in_20(rounds):
    draw = random.Random(rounds)
    estimates = [mean_and_error([draw.gauss(5, 2) for _ in range(rounds)]) for _ in range(10_000)]
    assert sum(abs(each - 5) <= each.error for each in estimates) / 10_000 == pytest.approx(0.95, abs=0.015)


def test_one_spoilt_round_does_not_move_the_figure():
    estimate = mean_and_error([1.9, 2.1, 2.0, 30, 1.8, 2.2, 2.0])
    assert estimate == pytest.approx(2.04) and estimate.error < 0.3


@pytest.mark.parametrize(
    ("figure", "result"), [(0.6, "met"), (0.8, "unclear"), (1.2, "unclear"), (1.4, "**missed**")]
)
def test_a_target_within_the_interval_is_neither_met_nor_missed(figure, result):
    row = Row("Job", "%", {"sonde": Estimate(figure / 100, 0.003)}, 0.01)
    assert row.markdown() == f"| Job | {figure} ± 0.3% |  |  | 1% | {result} |"
