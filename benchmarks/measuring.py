"""Timing child processes, and printing a figure beside its target."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import NamedTuple

REPEATS = 2
FOLLOWSPOT = [sys.executable, "-m", "followspot"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def python(code: str, *arguments: object) -> list[object]:
    return [sys.executable, "-c", code, *arguments]


def measure(command: Sequence[object], repeats: int = REPEATS) -> Cost:
    """The quickest of a few runs."""
    costs = []
    for _ in range(repeats):
        started = time.perf_counter()
        with tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                errors.seek(0)
                sys.exit(errors.read())
        costs.append(Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3))
    return min(costs)


def in_turns(*commands: Sequence[object]) -> list[Cost]:
    """The quickest run of each, taken in turns so that all meet the same machine."""
    rounds = [[measure(command, 1) for command in commands] for _ in range(REPEATS + 1)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def printed(command: Sequence[object]) -> list[float]:
    return [float(word) for word in subprocess.check_output(list(map(str, command))).split()]


def first_row_seconds(command: list[object]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline() and process.stdout.readline()
        seconds = time.perf_counter() - started
        process.kill()
    return seconds


def show(name: str, value: float, unit: str, target: str = "", detail: str = "") -> None:
    print(f"{name:58}{value:9.2f} {unit:4}{target:14}{detail}", flush=True)


def compare(name: str, first: Cost, second: Cost, target: str = "") -> None:
    detail = f"{first.seconds:.2f} s / {second.seconds:.2f} s (CPU {first.cpu_seconds:.2f} / {second.cpu_seconds:.2f})"
    show(name, first.seconds / second.seconds, "x", target, detail)
