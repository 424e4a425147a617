"""A solve over TCP on four hosts. They are Linux namespaces, on a network that leads nowhere."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from program import (
    HANG_SECONDS,
    LAUNCHER,
    PROGRAM,
    environment,
    has_mpi,
    parse_report,
    relative_error,
    settings,
)
from systems import laplacian, random_vector, shuffled

pytestmark = pytest.mark.slow

HOSTS = 4
NETWORK = "10.77.0"
# Runs a command, and writes its peak memory to a file that is named after the rank.
METER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
with open("peak" + os.environ["OMPI_COMM_WORLD_RANK"], "w") as file:
    print(usage.ru_maxrss, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def wait_for(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def processes_in(namespace):
    """The names and CPU seconds of the living processes in a namespace of process numbers."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            name, fields = (folder / "stat").read_text().split("(", 1)[1].rsplit(")", 1)
            if os.readlink(folder / "ns/pid") == namespace and fields.split()[0] != "Z":
                found.append((name, int(fields.split()[11]) / os.sysconf("SC_CLK_TCK")))
        except OSError:
            continue  # It has ended, or is another user's.
    return found


class Cluster:
    """Hosts with their own names, processes and network devices, on one bridge."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.stack = stack
        switch = self.hold(["unshare", "--user", "--map-root-user", "--net"], "true")
        self.inside = [
            "nsenter",
            "--target",
            str(switch),
            "--user",
            "--net",
            "--preserve-credentials",
        ]
        self.shell(
            f"ip link set lo up; ip link add name bridge0 type bridge; ip link set bridge0 up;"
            f"ip address add {NETWORK}.100/24 dev bridge0"
        )
        self.hosts = [self.add_host(number) for number in range(1, HOSTS + 1)]
        self.namespaces = [os.readlink(f"/proc/{host}/ns/pid") for host in self.hosts]
        cases = "".join(f"{NETWORK}.{k}) host={own};;" for k, own in enumerate(self.hosts, 1))
        self.agent = folder / "agent"
        self.agent.write_text(
            f"#!/bin/sh\ncase $1 in {cases} *) exit 1;; esac\nshift\n"
            'exec nsenter --target $host --net --uts --pid sh -c "$*"\n'
        )
        self.agent.chmod(0o755)

    def hold(self, unshare, first):
        """Keeps namespaces open until the test ends, and returns a process in them."""
        script = f"{first}; read process rest </proc/self/stat; echo $process; exec cat"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        holder = self.stack.enter_context(
            subprocess.Popen([*unshare, "sh", "-ec", script], **pipes)
        )
        self.stack.callback(holder.stdin.close)
        return int(holder.stdout.readline())

    def shell(self, script):
        subprocess.run([*self.inside, "sh", "-ec", script], check=True, timeout=HANG_SECONDS)

    def add_host(self, number):
        unshare = [*self.inside, "unshare", "--net", "--uts", "--pid", "--fork", "--kill-child"]
        host = self.hold(unshare, f"hostname host{number}")
        there = f"nsenter --target {host} --net ip"
        self.shell(
            f"ip link add name port{number} type veth peer name eth0 netns {host};"
            f"ip link set port{number} master bridge0 up; {there} link set lo up;"
            f"{there} address add {NETWORK}.{number}/24 dev eth0; {there} link set eth0 up"
        )
        return host

    def start(self, *command):
        hosts = ",".join(f"{NETWORK}.{number}" for number in range(1, HOSTS + 1))
        options = {
            "plm_rsh_agent": self.agent,
            "plm_rsh_no_tree_spawn": 1,
            "pml": "ob1",
            "btl": "tcp,self",
        }
        # By default, the launcher asks after a silent host only in five minutes.
        options |= {f"oob_tcp_keepalive_{key}": 2 for key in ("time", "intvl", "probes")}
        words = [word for pair in options.items() for word in ("--mca", *pair)]
        launch = [LAUNCHER, "--host", hosts, "-n", HOSTS, "--bind-to", "none", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        words = list(map(str, [*self.inside, *launch, *command]))
        job = self.stack.enter_context(
            subprocess.Popen(words, cwd=self.folder, env=environment(), **pipes)
        )
        self.stack.callback(job.kill)
        return job


@pytest.fixture
def cluster(tmp_path):
    if not LAUNCHER or not has_mpi():
        pytest.skip("there is no MPI")
    if b"open-mpi" not in subprocess.run([LAUNCHER, "--version"], capture_output=True).stdout:
        pytest.skip("the hosts are started with options of Open MPI")
    probe = "unshare --user --map-root-user --net ip link add name one type veth peer name other"
    if subprocess.run(probe, shell=True, capture_output=True).returncode != 0:
        pytest.skip("this machine does not let a user make network namespaces")
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def solve_command(folder, a, exact):
    sp.save_npz(folder / "A.npz", a.tocsr(), compressed=False)
    np.save(folder / "b.npy", a @ exact)
    return [PROGRAM, "solve", "A.npz", "-b", "b.npy", "-o", "x.npy", "--threads", 1]


@pytest.mark.parametrize("numbering", [lambda a: a, shuffled], ids=["natural", "shuffled"])
def test_four_hosts_solve_with_like_memory(cluster, numbering):
    a = numbering(laplacian(1400))
    exact = random_vector(a.shape[0])
    command = solve_command(cluster.folder, a, exact)
    job = cluster.start(sys.executable, "-c", METER, *command, "--report", "-")
    stdout, stderr = job.communicate(timeout=HANG_SECONDS)
    assert job.returncode == 0, stderr
    assert parse_report(stdout)["ranks"] == HOSTS
    assert relative_error(np.load(cluster.folder / "x.npy"), exact) < 1e-5
    first, *others = (int((cluster.folder / f"peak{rank}").read_text()) for rank in range(HOSTS))
    assert first <= 1.25 * min(others)


@pytest.mark.parametrize("victim", [0, 2])
def test_a_lost_host_ends_the_others_and_spares_the_old_output(cluster, victim):
    a = laplacian(300)
    command = solve_command(cluster.folder, a, random_vector(a.shape[0]))
    (cluster.folder / "x.npy").write_text("old")
    job = cluster.start(*command, *settings(method="jacobi", iterations=10**9))

    def seconds_of_program(namespace):
        return [seconds for name, seconds in processes_in(namespace) if name == PROGRAM.name]

    wait_for(lambda: all(sum(seconds_of_program(own)) > 1 for own in cluster.namespaces))
    # As in a power cut, no connection is closed.
    cluster.shell(f"ip link set port{victim + 1} down")
    os.kill(cluster.hosts[victim], signal.SIGKILL)
    job.communicate(timeout=HANG_SECONDS)
    assert job.returncode != 0
    wait_for(lambda: not any(map(seconds_of_program, cluster.namespaces)))
    assert (cluster.folder / "x.npy").read_text() == "old"
