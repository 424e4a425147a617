"""Configuring and installing, with fake programs in place of another machine's."""

import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
CUDA_12_0 = (50, 52, 60, 70, 75, 80, 86, 87, 89, 90)
CUDA_13_0 = (75, 80, 86, 87, 88, 89, 90, 100, 110, 103, 120, 121)


def run_with(folder, programs, *command):
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    variables = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def architectures(folder, function, known, nvidia_smi="exit 1"):
    (folder / "ask.cmake").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        include("{REPOSITORY}/cmake/cuda_architectures.cmake")
        {function}(chosen nvcc)
        message(STATUS "${{chosen}}")"""
    )
    nvcc = "\n".join(f"echo compute_{capability}" for capability in known)
    programs = {"nvcc": nvcc, "nvidia-smi": nvidia_smi}
    result = run_with(folder, programs, "cmake", "-P", folder / "ask.cmake")
    assert result.returncode == 0, result.stderr
    return result.stdout.split()[-1]


@pytest.mark.parametrize(
    ("known", "nvidia_smi", "expected"),
    [
        (CUDA_13_0, "echo 9.0; echo 9.0; echo 12.0", "90;120"),
        (CUDA_12_0, "echo 12.0; echo 10.0; echo 8.6", "90-virtual;86"),
        (CUDA_13_0, "echo 10.7", "103-virtual"),
        (CUDA_13_0, "echo 7.0; echo 8.0", "80"),
        (CUDA_13_0, "echo 7.0", "90-real;75-virtual"),
        (CUDA_13_0, "echo '[N/A]'", "90-real;75-virtual"),
        (CUDA_13_0, "echo 'NVML library version: 535.1'; exit 18", "90-real;75-virtual"),
    ],
)
def test_any_gpu_gets_what_nvcc_can_give(tmp_path, known, nvidia_smi, expected):
    assert architectures(tmp_path, "yoke_architectures_of_machine", known, nvidia_smi) == expected


def test_a_wheel_has_machine_code_for_the_common_gpus(tmp_path):
    function = "yoke_common_architectures"
    assert architectures(tmp_path, function, CUDA_12_0) == "75-real;80-real;90"
    assert architectures(tmp_path, function, CUDA_13_0) == "75-real;80-real;90;100-real;120-real"


@pytest.mark.parametrize("lacking", ["libtomlplusplus-dev", "nothing"])
def test_a_release_that_lacks_a_package_is_told_what_to_do(tmp_path, lacking):
    programs = {
        "dpkg-query": "exit 1",
        "sudo": '"$@"',
        "apt-get": 'echo "apt-get $1"',
        "apt-cache": f'[ "$2" = {lacking} ] || echo "  Candidate: 1.0"',
    }
    result = run_with(tmp_path, programs, REPOSITORY / "tools/install_packages.sh", "build")
    is_whole = lacking == "nothing"
    assert (result.returncode == 0) == ("apt-get install" in result.stdout) == is_whole
    assert (f"offer: {lacking}\n" in result.stderr) != is_whole
    assert ("environment.yml" in result.stderr) != is_whole
