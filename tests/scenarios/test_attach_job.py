"""`sonde attach --job`, under a real Slurm on two hosts."""

import os
import signal
from contextlib import contextmanager

import pytest

from attaching import attach, own_line, running, where
from clusters import start_slurm, two_hosts
from harness import SONDE, Run, line_of, need, need_event, wait_until
from launching import MPI_ENVIRONMENT, ranks_of


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with two_hosts(tmp_path_factory.mktemp("cluster")) as hosts:
        yield hosts, os.environ | MPI_ENVIRONMENT | start_slurm(hosts) | {"UCX_TLS": "self,tcp"}


@pytest.fixture
def login(cluster, sonde):
    """The keywords that run sonde on the first host."""
    hosts, environment = cluster
    return {"prefix": hosts.alpha.prefix(sonde.folder), "env": environment}


def slurm(login, *words):
    with running(*login["prefix"], *words, env=login["env"]) as process:
        return process.communicate()[0].strip()


@contextmanager
def batch_job(login, sonde, ranks, *words):
    """Gives its id once so many ranks have said that they are ready."""
    job = slurm(login, "sbatch", "--parsable", "--output=out", *words)
    try:
        output = sonde.folder / "out"
        wait_until(lambda: output.exists() and output.read_text().count("ready") == ranks, 60)
        yield job
        assert slurm(login, "squeue", "--noheader", f"--jobs={job}", "--format=%T") == "RUNNING"
    finally:
        slurm(login, "scancel", job)


def test_the_ranks_of_both_hosts_are_grouped_by_line(login, sonde, build):
    need("mpicc.mpich")
    need_event("task-clock")
    receive, barrier = (line_of("attach/ranks.c", f"the {call}") for call in ("receive", "barrier"))

    def are_stuck(snapshot):
        lines = {thread["rank"]: own_line(thread) for thread in snapshot["threads"] if own_line(thread)}
        return lines == {0: barrier, 1: receive, 2: barrier}

    script = f"--wrap=srun --mpi=pmi2 {build('attach/ranks.c')}"
    with batch_job(login, sonde, 3, "--nodes=2", "--ntasks=3", script) as job:
        where(sonde, "--job", job, until=are_stuck, **login)
        text = sonde("attach", "--where", "--job", job, **login).stdout
        run = attach(sonde, "--for=1", "--job", job, **login)
    assert "ranks 0, 2: 2 threads of ranks" in text
    assert text.index("MPI_Recv(&message") < text.index("MPI_Barrier(MPI_COMM_WORLD)")
    assert {row["host"] for row in ranks_of(run).values()} == {"alpha", "beta"}
    assert sorted(ranks_of(run)) == [0, 1, 2]
    assert {row["line"] for row in run.json["own_lines"]} == {receive, barrier}
    assert "3 ranks of" in run.stdout
    assert run.json["wall"]["mpi_s"] > run.json["wall"]["computing_s"]
    assert "ranks 0, 2 in MPI_Barrier" in run.stdout


def test_ctrl_c_ends_it_early_for_the_ranks_of_mpiexec(login, sonde, build):
    need("mpiexec.mpich")
    path = sonde.new_profile_path()
    script = f"--wrap=mpiexec.mpich -n 2 {build('attach/ranks.c')}"
    with batch_job(login, sonde, 2, "--nodes=2", "--ntasks=2", script) as job:
        command = [*login["prefix"], SONDE, "attach", "--for=1000", "-o", path, "--job", job]
        with running(*command, env=login["env"]) as attached:
            wait_until(lambda: len(list(path.glob("rank*"))) == 2, 60)
            os.killpg(attached.pid, signal.SIGINT)
            assert "2 ranks of" in attached.communicate(timeout=60)[0]
    assert Run(sonde, path, 0, "", "").json["complete"]


def test_a_job_with_no_ranks_is_its_script(login, sonde):
    with batch_job(login, sonde, 1, "--wrap=echo ready; sleep 1000; true") as job:
        threads = where(
            sonde,
            "--job",
            job,
            until=lambda now: [thread["state"] for thread in now["threads"]] == ["child", "sleep"],
            **login,
        )["threads"]
    assert [thread["rank"] for thread in threads] == [None, None]
    assert threads[0]["waits_for"].startswith("its child")


def test_a_job_that_is_not_running_is_explained(login, sonde):
    job = slurm(login, "sbatch", "--parsable", "--hold", "--wrap=true")
    assert f"job {job} is PENDING, not running" in sonde("attach", "--job", job, **login).stderr
    slurm(login, "scancel", job)
    result = sonde("attach", "--job=999", **login)
    assert (result.returncode, "job 999" in result.stderr) == (1, True)
    assert not list(sonde.folder.glob("*.sonde"))
