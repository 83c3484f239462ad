"""Two hosts made of namespaces, and a Slurm on them. They have no way to the machine's own network."""

import re
import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import children_of, need, wait_until

NAMESPACES = ["--net", "--uts", "--mount", "--ipc", "--pid"]
ADDRESSES = {"alpha": "10.9.0.1", "beta": "10.9.0.2"}

SLURM_CONFIGURATION = """
ClusterName=test
SlurmctldHost=alpha
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
KillWait=3
NodeName=alpha,beta CPUs=4 RealMemory=1000 State=UNKNOWN
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Host:
    def __init__(self, pid):
        self.pid = pid

    def prefix(self, folder="/"):
        """Runs a command there, in that folder."""
        return ["nsenter", f"--target={self.pid}", *NAMESPACES, "env", f"--chdir={folder}"]

    def shell(self, script):
        return subprocess.check_output([*self.prefix(), "sh", "-ec", script], text=True)

    def leftovers(self):
        """sonde's processes and shared memory."""
        names = self.shell("cat /proc/[0-9]*/comm 2>/dev/null || true").split()
        segments = self.shell("tail -n +2 /proc/sysvipc/shm").splitlines()
        return [
            name for name in names if name in ("sonde", "collector", "witness", "summary-printer")
        ] + segments


@contextmanager
def host(name, folder, prefix=()):
    """Every process there ends with it."""
    script = f"""hostname {name}; ip link set lo up; mount --bind "$0/hosts" /etc/hosts
        mount -t tmpfs none /dev/shm; mount -t sysfs none /mnt
        for part in class/net devices/virtual/net; do mount --bind /mnt/$part /sys/$part; done
        echo ready; read -r _"""
    words = [*prefix, "unshare", *NAMESPACES, "--fork", "--kill-child", "--mount-proc", "bash", "-ec", script]
    with subprocess.Popen([*words, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("making namespaces needs root")
        parent = children_of(holder.pid)["unshare"] if prefix else holder.pid
        yield Host(children_of(parent)["bash"])


@dataclass
class Cluster:
    alpha: Host
    beta: Host
    folder: Path

    @property
    def remote_shell(self):
        """A stand-in for ssh from alpha to beta, which clears the environment as ssh does."""
        return self.folder / "remote-shell"

    def leftovers(self):
        return self.alpha.leftovers() + self.beta.leftovers()


@contextmanager
def two_hosts(folder):
    """Beta lies inside alpha's pid namespace, so that alpha can enter it."""
    need("unshare", "nsenter", "ip")
    lines = [f"{address} {name}\n" for name, address in ADDRESSES.items()]
    (folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
    with host("alpha", folder) as alpha, host("beta", folder, alpha.prefix()) as beta:
        status = Path(f"/proc/{beta.pid}/status").read_text()
        beta_from_alpha = Host(re.search(r"NSpid:.*\s(\d+)\s1\n", status)[1])
        alpha.shell(f"ip link add name wire type veth peer name wire netns {beta_from_alpha.pid}")
        for each, address in zip((alpha, beta), ADDRESSES.values()):
            each.shell(f"ip address add {address}/24 dev wire; ip link set wire up")
        cluster = Cluster(alpha, beta, folder)
        enter = shlex.join(["env", "-i", "PATH=/usr/bin:/bin", "HOME=/", *beta_from_alpha.prefix()])
        skip_to_command = 'while [ "$1" != beta ]; do shift; done; shift'
        cluster.remote_shell.write_text(f'#!/bin/sh\n{skip_to_command}\nexec {enter} sh -c "$*"\n')
        cluster.remote_shell.chmod(0o755)
        yield cluster


def start_slurm(cluster):
    """Returns the variables that its commands need. The daemons end with their hosts."""
    need("slurmctld", "slurmd", "srun")
    configuration = cluster.folder / "slurm.conf"
    configuration.write_text(SLURM_CONFIGURATION.format(folder=cluster.folder))
    setting = f"export SLURM_CONF={shlex.quote(str(configuration))};"
    cluster.alpha.shell(f"{setting} slurmctld -c; slurmd")
    cluster.beta.shell(f"{setting} slurmd")
    wait_until(lambda: cluster.alpha.shell(f"{setting} sinfo -h -t idle -o %D || true").strip() == "2")
    return {"SLURM_CONF": str(configuration)}
