"""A real Slurm with one node, on the loopback address and with all of its files in one folder."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

_PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun")
_START_SECONDS = 60

_CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
# A requeued job waits this long. If it is started early by hand, slurmd may refuse it as already killed.
AuthInfo=socket={folder}/munge.socket,cred_expire=10
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000
PartitionName=usual Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
"""


class UnavailableError(Exception):
    """Slurm cannot run on this machine."""


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout.strip()


@contextmanager
def running_slurm():
    """Slurm's commands talk to it until the block ends."""
    if missing := [name for name in _PROGRAMS if not shutil.which(name)]:
        raise UnavailableError(f"{', '.join(missing)} not found: install slurm-wlm and munge")
    if os.geteuid():
        raise UnavailableError("slurmd needs root to start jobs")
    host = socket.gethostname().partition(".")[0]
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        raise UnavailableError("slurmd listens on the host name's address, which here is not loopback")
    with ExitStack() as stack:
        # Not under pytest's folder: a socket's path has to be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        settings = _CONFIGURATION.format(
            host=host, ports=_free_ports(), folder=folder, user=getpass.getuser()
        )
        (folder / "slurm.conf").write_text(settings)
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(secrets.token_bytes(128))
        stack.enter_context(mock.patch.dict(os.environ, SLURM_CONF=str(folder / "slurm.conf")))
        files = {"socket": "munge.socket", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        _start(
            stack, folder, "munged", "-F", *(f"--{option}={folder / name}" for option, name in files.items())
        )
        _await(folder, (folder / "munge.socket").exists)
        _start(stack, folder, "slurmctld", "-D")
        _start(stack, folder, "slurmd", "-D")
        _await(folder, lambda: subprocess.getoutput("sinfo --noheader --format=%t") == "idle")
        try:
            slurm("srun", f"--chdir={folder}", "true")
        except subprocess.SubprocessError as error:
            raise UnavailableError(f"it starts no job: {error.stderr}") from error
        stack.callback(cancel_all)
        yield


def cancel_all():
    slurm("scancel", "--me")
    deadline = time.monotonic() + _START_SECONDS
    while slurm("squeue", "--noheader") and time.monotonic() < deadline:
        time.sleep(0.2)


def _start(stack, folder, *command):
    with (folder / "log").open("ab") as log:
        process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, cwd=folder))
    stack.callback(process.kill)


def _await(folder, condition):
    deadline = time.monotonic() + _START_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise UnavailableError(f"it did not start: {(folder / 'log').read_text()[-1000:]}")
        time.sleep(0.2)


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]
