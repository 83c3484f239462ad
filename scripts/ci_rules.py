"""A pytest plugin: in CI, where all that can be installed is, only tests marked `hardware` may skip."""

import os
from collections.abc import Generator
from typing import Any

import pytest


def forbid_skip(report: Any) -> None:
    excused = "hardware" in getattr(report, "keywords", ()) or hasattr(report, "wasxfail")
    if os.environ.get("CI") and report.skipped and not excused:
        report.outcome = "failed"
        report.longrepr = f"only a test marked `hardware` may skip in CI: {report.longrepr[-1]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    forbid_skip((yield).get_result())
