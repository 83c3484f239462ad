"""Profiles a job, follows the advice that it gets, and profiles it again."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchlib.command import Command, Unmeasured, command
from benchlib.profilers import SONDE_PATH

Start = Callable[[], Command]
Follow = Callable[[Command, str], Command]


@dataclass
class Outcome:
    job: Command
    report: Any
    rounds: float = 1  # of a program that does more work when it is faster

    def finding(self, rule: str) -> Any:
        return next((row for row in self.report["findings"] if row["id"] == rule), None)


@dataclass(frozen=True)
class Resource:
    """What following a piece of advice should save."""

    name: str
    amount: Callable[[Outcome], float]


WALL_TIME = Resource("", lambda run: run.report["wall_s"] / run.rounds)
CPU_TIME = Resource("CPU time", lambda run: run.report["user_s"] + run.report["system_s"])
MEMORY = Resource(
    "memory held or refused",
    lambda run: (
        run.report["memory_bytes"]["max"] + sum(row["size_bytes"] for row in run.report["failed_allocations"])
    ),
)
RESERVED_MEMORY = Resource("memory reserved", lambda run: int(run.job.environment["SLURM_MEM_PER_NODE"]))
TIME_WITHOUT_LINES = Resource(
    "share with no line", lambda run: 100 - sum(row["self_percent"] for row in run.report["own_lines"])
)


def report_of(path: object) -> Any:
    return json.loads(command(SONDE_PATH, "report", path, "--json").output())


def profile(job: Command, may_fail: bool = False) -> Outcome:
    shutil.rmtree("advised", ignore_errors=True)
    try:
        command(SONDE_PATH, "-o", "advised", *job.words, **job.environment).wall_s()
    except Unmeasured:
        if not may_fail:
            raise
    rounds = re.search(r"rounds (\d+)", Path("stdout").read_text(errors="replace"))
    return Outcome(job, report_of("advised"), int(rounds[1]) if rounds else 1)


@dataclass
class Remedy:
    rule: str
    name: str
    start: Start
    follow: Follow
    saves: Resource = WALL_TIME
    setting: Callable[[], AbstractContextManager[object]] = nullcontext
    run: Callable[[Command, bool], Outcome] = profile

    def try_out(self) -> tuple[Outcome, Outcome]:
        """Before and after, in the current folder."""
        with self.setting():
            job = self.start()
            before = self.run(job, self.rule == "failed-allocation")
            if not (finding := before.finding(self.rule)):
                raise Unmeasured(f"{self.name} did not get {self.rule}, but {before.report['findings']}")
            return before, self.run(self.follow(job, finding["advice"]), False)

    def share_left(self, before: Outcome, after: Outcome) -> float:
        return self.saves.amount(after) / self.saves.amount(before)


def expect(words: str, advice: str) -> None:
    if words not in advice:
        raise Unmeasured(f"the advice is not `{words}`, but: {advice}")


def quoted(advice: str) -> str:
    """The first piece of code that the advice gives."""
    return advice.split("`")[1]


def settings(job: Command, advice: str) -> Command:
    """Sets each variable that the advice names, and gives the launcher the option that it names."""
    variables = dict(re.findall(r"\b([A-Z_]{4,})=(\S*[^\s.,)])", advice))
    option = re.search(r"the option (.*?)[,.]", advice)
    kept = {name: value for name, value in job.environment.items() if name != "GOMP_CPU_AFFINITY"}
    return Command([job.words[0], *(option[1].split() if option else []), *job.words[1:]], kept | variables)


def edit(words: str) -> Follow:
    """The program has the change already, and the advice must ask for that one."""

    def follow(job: Command, advice: str) -> Command:
        expect(words, advice)
        return Command([*job.words, "repaired"], job.environment)

    return follow
