"""Launches across two hosts, under Open MPI, MPICH and Slurm."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from clusters import start_slurm, two_hosts
from harness import SONDE, Run, need, wait_until
from launching import MPI_ENVIRONMENT, MPICH_5, build_ring, only_profile, ranks_of, summaries_in

# Debian's MPICH 4 has only UCX, whose TCP often hangs in MPI_Finalize, with or without sonde.
HYDRA = f"{MPICH_5}/bin/mpirun"
OVER_TCP = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}
ON_BOTH_HOSTS = {0: "alpha", 1: "alpha", 2: "beta", 3: "beta"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with two_hosts(tmp_path_factory.mktemp("cluster")) as hosts:
        yield hosts


@pytest.fixture(scope="module")
def slurm(cluster):
    return start_slurm(cluster)


def launcher_of(mpi, cluster):
    need(HYDRA if mpi == "mpich5" else "mpirun.openmpi")
    if mpi == "mpich5":
        return [HYDRA, "-launcher-exec", cluster.remote_shell, "-hosts", "alpha:2,beta:2", "-n", 4]
    settings = {"plm_rsh_agent": cluster.remote_shell, "btl": "self,tcp", "oob_tcp_if_include": "wire"}
    options = [word for name, value in settings.items() for word in ("--mca", name, value)]
    return ["mpirun.openmpi", *options, "--bind-to", "none", "-H", "alpha:2,beta:2", "-n", 4]


def launch(cluster, sonde, *words, **variables):
    words = [*cluster.alpha.prefix(sonde.folder), *map(str, words)]
    environment = os.environ | MPI_ENVIRONMENT | OVER_TCP | variables
    pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(words, env=environment, timeout=60, check=False, **pipes)


def whole_run(cluster, sonde, result):
    assert result.returncode == 0, result.stderr
    assert result.stdout == "sum 6\n"
    assert summaries_in(result.stderr) == 1
    run = only_profile(sonde)
    assert run.json["complete"]
    assert {rank: row["host"] for rank, row in ranks_of(run).items()} == ON_BOTH_HOSTS
    assert run.seconds("work") > 0.2
    wait_until(lambda: not cluster.leftovers())
    return run


@pytest.mark.parametrize("mpi", ["openmpi", "mpich5"])
@pytest.mark.parametrize("spelling", ["behind", "before"])
def test_remote_ranks_are_captured(cluster, sonde, build, mpi, spelling):
    launcher, ring = launcher_of(mpi, cluster), build_ring(build, mpi)
    words = [*launcher, SONDE, ring] if spelling == "behind" else [SONDE, *launcher, ring]
    whole_run(cluster, sonde, launch(cluster, sonde, *words))


def test_the_users_own_exports_reach_the_ranks_with_the_options(cluster, sonde):
    exports = ["-x", "LD_PRELOAD=libm.so.6", "-x", "COLOUR"]
    script = 'echo "$COLOUR ${LD_PRELOAD%%:*}" "$(env | grep -ci "rela[y]")"'
    launcher = launcher_of("openmpi", cluster)
    result = launch(cluster, sonde, SONDE, "--rate=50", *launcher, *exports, "sh", "-c", script, COLOUR="red")
    assert result.stdout.splitlines() == ["red libm.so.6 0"] * 4, result.stderr
    run = only_profile(sonde)
    assert sorted(ranks_of(run)) == [0, 1, 2, 3]
    assert sonde("report", run.profile, "--rank=3", "--json").stdout.count('"period_s": 0.02') == 1


def test_ranks_that_do_not_share_the_folder_are_named(cluster, sonde):
    cluster.beta.shell(f"mount -t tmpfs none {sonde.folder}")
    result = launch(cluster, sonde, *launcher_of("mpich5", cluster), SONDE, "true")
    assert result.returncode == 0
    assert "ranks 2–3 of 4 are missing" in " ".join(result.stderr.split())
    assert not only_profile(sonde).json["complete"]


@pytest.mark.parametrize("present", [[0, 1, 2, 3], [0, 2], [0]])
def test_launches_in_a_row_on_one_port_do_not_mix(cluster, sonde, present):
    # The ranks of the second launch wait for each other, as those of MPI do.
    meet = "touch here$PMI_RANK; until [ $(ls here? | wc -l) = 4 ]; do sleep 0.02; done; sleep 0.2"
    first = f"case $PMI_RANK in {'|'.join(map(str, present))}) exec {SONDE} -qo out true;; esac"
    for words in ["sh", "-c", first], [SONDE, "-qo", "out", "sh", "-c", meet]:
        launch(cluster, sonde, *launcher_of("mpich5", cluster), *words, MPIEXEC_PORT_RANGE="40100:40100")
    for folder, ranks, program in ("out", present, "true"), ("out-2", [0, 1, 2, 3], "sh"):
        run = Run(sonde, sonde.folder / folder, 0, "", "")
        assert (list(ranks_of(run)), run.json["command"][0]) == (ranks, program)


@pytest.mark.parametrize("spelling", ["behind", "before"])
def test_srun(cluster, slurm, sonde, build, spelling):
    launcher, ring = ["srun", "--mpi=pmi2", "-N2", "-n4", "--ntasks-per-node=2"], build_ring(build, "mpich5")
    words = [*launcher, SONDE, ring] if spelling == "behind" else [SONDE, *launcher, ring]
    run = whole_run(cluster, sonde, launch(cluster, sonde, *words, **slurm))
    assert run.profile.name.startswith("slurm-" if spelling == "behind" else "srun-")


def test_srun_in_a_script(cluster, slurm, sonde, build):
    script = f"srun --mpi=pmi2 {build_ring(build, 'mpich5')}; true"
    words = ["salloc", "-Q", "-N2", "--ntasks-per-node=2", SONDE, "sh", "-c", script]
    result = launch(cluster, sonde, *words, **slurm)
    assert (result.returncode, result.stdout, summaries_in(result.stderr)) == (0, "sum 6\n", 2)
    (folder,) = sonde.folder.glob("srun-*.sonde")
    run = Run(sonde, folder, 0, "", "")
    assert {rank: row["host"] for rank, row in ranks_of(run).items()} == ON_BOTH_HOSTS


def test_a_scaling_study_through_srun(cluster, slurm, sonde, build):
    study = [SONDE, "scale", "--ranks", "1,2", "--repeat", "1", "--json", "-o", "study", "--"]
    command = ["srun", "--mpi=pmi2", "-n", "{}", build_ring(build, "mpich5")]
    result = launch(cluster, sonde, "salloc", "-Q", "-N2", "-n2", *study, *command, **slurm)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert [(point["ranks"], point["runs"]) for point in found["points"]] == [(1, 1), (2, 1)]
    assert not {"count", "left-out", "programs"} & {row["id"] for row in found["warnings"]}
    as_set = json.loads(sonde("report", *["study/ranks-2.sonde"] * 2, "--json").stdout)
    assert "--ntasks=2 --ntasks-per-node=1 " in as_set["requests"][0]["sbatch"]


def test_a_tasks_prolog_is_no_rank(cluster, slurm, sonde):
    launch(
        cluster,
        sonde,
        SONDE,
        "srun",
        "-n2",
        "--task-prolog=/bin/true",
        "--task-epilog=/bin/true",
        "echo",
        **slurm,
    )
    run = only_profile(sonde)
    assert (Path(*run.json["command"]).name, len(ranks_of(run))) == ("echo", 2)


def test_ranks_that_mpi_does_not_join_keep_slurms_numbers(cluster, slurm, sonde, build):
    result = launch(cluster, sonde, "srun", "--mpi=none", "-n2", SONDE, build_ring(build, "mpich5"), **slurm)
    assert "Each rank ran alone" in result.stderr
    assert sorted(ranks_of(only_profile(sonde))) == [0, 1]


def test_mpiexec_inside_a_slurm_job_leaves_its_proxies_out(cluster, slurm, sonde, build):
    words = ["salloc", "-Q", "-N2", "--ntasks-per-node=2", SONDE, HYDRA, build_ring(build, "mpich5")]
    whole_run(cluster, sonde, launch(cluster, sonde, *words, SLURM_MPI_TYPE="pmi2", **slurm))


@pytest.mark.parametrize(("command", "ranks"), [("{} -o out true", [0]), ("{} -o out srun true", [0, 1])])
def test_a_job_that_a_task_submits_is_not_of_its_step(cluster, slurm, sonde, command, ranks):
    submit = f"[ $SLURM_PROCID = 1 ] || sbatch -N2 -n2 -o log --wrap '{command.format(SONDE)}; touch ended'"
    launch(cluster, sonde, "srun", "--mpi=pmi2", "-N2", "-n2", "sh", "-c", submit, **slurm)
    wait_until((sonde.folder / "ended").exists)
    run = Run(sonde, sonde.folder / "out", 0, "", "")
    assert (run.json["complete"], len(list(run.profile.glob("*.prof")))) == (True, len(ranks))


def check_stopped_job(cluster, slurm, sonde, build, stop):
    script = f"srun --mpi=pmi2 {SONDE} {build_ring(build, 'mpich5')} hang"
    words = ["sbatch", "--parsable", "-t1", "-N2", "--ntasks-per-node=2", "-o", "log", "--wrap", script]
    job = launch(cluster, sonde, *words, **slurm).stdout.strip()
    log = sonde.folder / "log"
    wait_until(lambda: log.exists() and "sum 6" in log.read_text())
    stop(job)
    wait_until(lambda: not cluster.leftovers())
    run = only_profile(sonde)
    assert run.profile.name == f"slurm-{job}.0.sonde"
    assert (run.json["signal"], len(ranks_of(run))) == (15, 4)
    assert run.seconds("work") > 0.2


def test_scancel_leaves_a_merged_report(cluster, slurm, sonde, build):
    check_stopped_job(
        cluster, slurm, sonde, build, lambda job: launch(cluster, sonde, "scancel", job, **slurm)
    )


def test_the_time_limit_leaves_a_merged_report(cluster, slurm, sonde, build):
    log = sonde.folder / "log"
    check_stopped_job(
        cluster, slurm, sonde, build, lambda _: wait_until(lambda: "TIME LIMIT" in log.read_text(), 150)
    )


def test_an_array_is_reported_and_runs_again_with_the_lines_that_are_advised(cluster, slurm, sonde, build):
    def submit(*lines):
        """Gives the job's id, once it has ended."""
        command = f"{SONDE} {build('sets/task.c')} in_$SLURM_ARRAY_TASK_ID"
        (sonde.folder / "script").write_text("\n".join(["#!/bin/sh", *lines, command, ""]))
        job = launch(cluster, sonde, "sbatch", "--parsable", "script", **slurm).stdout.strip()
        wait_until(lambda: not launch(cluster, sonde, "squeue", "-h", "-j", job, **slurm).stdout, 90)
        return int(job)

    for index, text in enumerate(["ok", "crash", "ok", "ok " + "x" * 3_000_000]):
        (sonde.folder / f"in_{index}").write_text(text)
    job = submit("#SBATCH --array=0-3 --cpus-per-task=2 --mem=400M --time=30")
    first = json.loads(sonde("report", ".", "--json").stdout)
    assert [run["cause"] == "crash" for run in first["runs"]] == [False, True, False, False]
    assert {run["host"] for run in first["runs"]} <= {"alpha", "beta"}
    for index, run in enumerate(first["runs"]):
        assert run["profile"].endswith(f"-{job}_{index}-{run['host']}.sonde")
    assert first["saved_core_hours"] == pytest.approx(first["reserved_core_hours"] / 2, abs=1e-5)

    job = submit(first["requests"][1]["sbatch"])
    again = json.loads(sonde("report", *sonde.folder.glob(f"*-{job}_*.sonde"), "--json").stdout)
    assert (again["task"], again["exit_code"]) == (3, 0)
    assert again["memory_bytes"]["limit"] == first["requests"][1]["memory_bytes"]
