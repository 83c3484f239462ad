"""What the scenarios of `sonde attach` share."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress

from harness import Run, wait_until


@contextmanager
def running(*command, says_ready=False, **keywords):
    """Starts a command without sonde, in its own session, and kills all that is left of it."""
    pipes = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*map(str, command)], **pipes | keywords) as process:
        try:
            assert not says_ready or process.stdout.readline() == "ready\n"
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def attach(sonde, *words, **keywords):
    path = sonde.new_profile_path()
    result = sonde("attach", "-o", path, *words, **keywords)
    assert result.returncode == 0, result.stderr
    return Run(sonde, path, 0, result.stdout, result.stderr)


def where(sonde, *words, until=bool, **keywords):
    """The first snapshot that meets the condition."""

    def look():
        result = sonde("attach", "--where", "--json", *words, **keywords)
        assert result.returncode == 0, result.stderr
        snapshot = json.loads(result.stdout)
        return until(snapshot) and snapshot

    return wait_until(look)


def own_line(thread):
    return next((frame["line"] for frame in thread["stack"] if frame["own"]), None)


def assert_shares(run, root, shares):
    """Of the time below `root`, each function has its share, and nearly all stacks are whole."""
    count = run.json["samples"]["count"]
    assert count > 40
    for function, share in shares.items():
        error = 4 * (share * (1 - share) / count) ** 0.5
        assert abs(run.seconds(function) / run.seconds(root) - share) < error + 0.02, function
    assert run.share(root) > 0.75
