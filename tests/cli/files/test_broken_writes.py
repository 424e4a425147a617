"""A write that cannot finish leaves the folder as it was."""

import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from program import HANG_SECONDS
from systems import laplacian


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("output", ["old.mtx", "old.mtx.gz", "old.npz", "old.npy", "old.csv"])
def test_a_limit_on_the_size_of_files(yoke, output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    arguments = ["convert", yoke.save("A", laplacian(20)), yoke.save(output, "old")]
    before = contents(yoke.folder)
    assert f"{output}: cannot write it" in yoke.run(*arguments, code=3, preexec_fn=limit).stderr
    assert contents(yoke.folder) == before


def signal_a_write(yoke, number, action):
    """Returns the exit status and the message of a conversion that gets the signal mid-way."""
    command = yoke.command(["convert", "x.npy", "old.txt.gz"])
    with subprocess.Popen(
        command,
        cwd=yoke.folder,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, action),
    ) as process:
        while process.poll() is None and not any(yoke.folder.glob(".yoke-*")):
            time.sleep(0.001)
        process.send_signal(number)
        message = process.communicate(timeout=HANG_SECONDS)[1]
    return process.returncode, message


@pytest.fixture
def slow_to_write(yoke):
    yoke.save("x", np.random.default_rng(1).random(2_000_000))
    yoke.save("old.txt.gz", "old")
    return yoke


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_write(slow_to_write, number):
    before = contents(slow_to_write.folder)
    status, message = signal_a_write(slow_to_write, number, signal.SIG_DFL)
    assert status == -number
    assert "interrupted" in message
    assert contents(slow_to_write.folder) == before


def test_a_hang_up_under_nohup_changes_nothing(slow_to_write):
    assert signal_a_write(slow_to_write, signal.SIGHUP, signal.SIG_IGN) == (0, "")
    assert (slow_to_write.folder / "old.txt.gz").stat().st_size > 10_000_000
