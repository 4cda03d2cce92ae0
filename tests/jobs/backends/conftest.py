"""A real one-node Slurm on loopback, which lives in a scratch folder."""

import contextlib
import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import need, wait_for

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
SlurmdUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
SlurmdParameters=config_overrides
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=short Nodes=ALL MaxTime=1 State=UP
PartitionName=spot Nodes=ALL PriorityTier=0 GraceTime=60 State=UP
PartitionName=brief Nodes=ALL MaxTime=2 State=UP
PartitionName=drained Nodes=ALL State=DRAIN
"""


def two_free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


@contextlib.contextmanager
def daemon(folder, *words):
    with open(folder / "daemons.log", "a") as log, subprocess.Popen(words, stdout=log, stderr=log) as process:
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def munge(folder):
    """Slurm's authentication service."""
    (folder / "munge.key").write_bytes(os.urandom(64))
    (folder / "munge.key").chmod(0o600)
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    with daemon(folder, "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files):
        wait_for((folder / "munge.socket").exists)
        yield


def write_settings(folder):
    host = socket.gethostname().partition(".")[0]
    controller_port, node_port = two_free_ports()
    path = folder / "slurm.conf"
    path.write_text(
        SETTINGS.format(host=host, folder=folder, controller_port=controller_port, node_port=node_port)
    )
    return path


def node_is_idle():
    return b"idle" in subprocess.run(["sinfo", "-h", "-p", "main"], capture_output=True).stdout


def queue_is_empty():
    return not subprocess.check_output(["squeue", "-h"])


@pytest.fixture(scope="module")
def slurm():
    """Its node has two CPUs, so two jobs run at once. SLURM_CONF points Slurm's commands at it."""
    need("munged", "slurmctld", "slurmd", "sbatch")
    if os.geteuid() != 0:
        pytest.skip("starting Slurm needs root")
    # pytest's own temporary paths are too long for a socket.
    with tempfile.TemporaryDirectory(prefix="slurm") as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        patch.setenv("SLURM_CONF", str(write_settings(folder)))
        with munge(folder), daemon(folder, "slurmctld", "-D"), daemon(folder, "slurmd", "-D"):
            wait_for(node_is_idle)
            yield
            subprocess.run(["scancel", "--user=root"], check=True)
            wait_for(queue_is_empty)


@pytest.fixture
def stand_in(project, monkeypatch):
    """Puts a script before a real command, for replies that one node without accounting cannot give.

    In the script, $real is the command and $n is the number of this call. Unless it exits, $real follows.
    """
    monkeypatch.setenv("PATH", str(project / "bin"), prepend=":")
    project.tests("test_a.py", "test_a", "test_b")

    def install(command, script):
        real = project.bash(f"command -v {command}").out.strip()
        calls = project / f"{command}.calls"
        lines = [
            "#!/bin/bash",
            f"real={real}",
            f"echo >> {calls}",
            f"n=$(wc -l < {calls})",
            script,
            'exec "$real" "$@"',
        ]
        project.write(f"bin/{command}", "\n".join(lines) + "\n").chmod(0o755)

    return install
