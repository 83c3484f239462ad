"""A pytest plugin with CI's rules: which tests may skip, get a second try, or run under the sanitizers."""

import os
import subprocess
from collections.abc import Generator
from typing import Any

import pytest

SANITIZED_FILES = {"test_cli.py", "test_names.py", "test_report.py"}
HARM_FILES = {"test_harmless.py", "test_headroom.py"}
MOST_SECOND_TRIES = 6
MAY_BE_CHANCE = 75  # an exit status that pytest does not use


def pytest_addoption(parser: Any) -> None:
    parser.addoption(
        "--offer-second-try",
        action="store_true",
        help=f"exit with {MAY_BE_CHANCE} if only a few tests failed, each on what it read in a profile",
    )


def pytest_itemcollected(item: Any) -> None:
    if item.path.name in SANITIZED_FILES:
        item.add_marker("sanitize")


def forbid_skip(report: Any) -> None:
    """CI installs all that can be installed, so a skip there would hide a test for good."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"only a test marked `hardware` may skip in CI: {report.longrepr[-1]}"


def may_be_chance(item: Any, failure: Any) -> bool:
    """What a profile holds depends on when the kernel ran each thread. Harm to the job is never chance: a job
    that crashes or hangs fails in the harness, or by a time limit."""
    return bool(
        failure
        and item.path.name not in HARM_FILES
        and not failure.errisinstance((subprocess.TimeoutExpired, TimeoutError, pytest.fail.Exception))
        and failure.traceback[-1].path.name != "harness.py"
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    report.may_be_chance = may_be_chance(item, call.excinfo)
    if not item.get_closest_marker("hardware"):
        forbid_skip(report)


def pytest_sessionfinish(session: Any) -> None:
    if session.exitstatus != pytest.ExitCode.TESTS_FAILED or not session.config.option.offer_second_try:
        return
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    failures = reporter.getreports("failed") + reporter.getreports("error") if reporter else []
    if 0 < len(failures) <= MOST_SECOND_TRIES and all(getattr(f, "may_be_chance", False) for f in failures):
        session.exitstatus = MAY_BE_CHANCE


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    forbid_skip((yield).get_result())
