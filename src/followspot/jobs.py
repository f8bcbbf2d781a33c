"""Running many independent jobs: in local processes or on a Ray cluster."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from followspot.errors import FollowspotError, InputError, require_extra
from followspot.machine import usable_cores

Job = TypeVar("Job")

# A job has one core, so numerical libraries must not start a thread for each of the others.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Outcome(Generic[Job]):
    job: Job
    value: Any = None
    error: str | None = None  # one line, if the job failed


def run_jobs(
    work: Callable[[Job], Any], jobs: Iterable[Job], *, workers: int | None = None, ray: str | None = None
) -> Generator[Outcome[Job], None, None]:
    """Yields the outcome of `work(job)` for each job as it finishes. A failure or a crash costs that job alone.

    `work` is a module's function; it, the jobs and their values must pickle. Jobs start in order, in `workers`
    processes (one per core by default) or on the Ray cluster at the address `ray`. Closing the iterator stops them.
    """
    if workers is not None and workers < 1:
        raise InputError(f"the number of workers is at least 1, not {workers}")
    if ray is not None:
        require_extra("ray", "ray")
        return _on_ray(work, list(jobs), ray)
    return _locally(work, deque(jobs), workers or usable_cores())


def _attempt(work: Callable[[Any], Any], job: Any) -> tuple[Any, str | None]:
    try:
        return work(job), None
    except Exception as error:
        return None, _one_line(error)


def _one_line(error: Exception) -> str:
    kind = "" if isinstance(error, FollowspotError) else f"{type(error).__name__}: "
    return " ".join(f"{kind}{error}".split())


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent stops us
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # lets a job close its files
    os.environ.update(_ONE_THREAD)
    os.dup2(2, 1)  # what a job prints must not mix with the command's result
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(*pipe.recv()))


class _Worker:
    """A process with one job at a time, so that its death can be blamed on that job. A shared pool would lose all."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit the locks of decoder and network threads
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,))
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.terminate()
        self.process.join(2)
        self.process.kill()
        self.process.join()
        self.pipe.close()

    def cause_of_death(self) -> str:
        self.process.join(2)
        code = self.process.exitcode or 0
        return f"its process died ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})"


def _locally(work: Callable[[Job], Any], waiting: deque[Job], count: int) -> Generator[Outcome[Job], None, None]:
    workers: dict[Any, _Worker] = {}
    running: dict[Any, Job] = {}
    try:
        while waiting or running:
            while len(workers) < min(count, len(running) + len(waiting)):
                worker = _Worker()
                workers[worker.pipe] = worker
            for pipe in workers:
                if waiting and pipe not in running:
                    running[pipe] = waiting.popleft()
                    with suppress(ConnectionError):  # a dead worker is noticed below
                        pipe.send((work, running[pipe]))
            for pipe in wait(list(running)):
                try:
                    value, error = workers[pipe].pipe.recv()
                except (EOFError, ConnectionError):
                    value, error = None, workers[pipe].cause_of_death()
                    workers.pop(pipe).stop()
                yield Outcome(running.pop(pipe), value, error)
    finally:
        for worker in workers.values():
            worker.stop()


def _check_reachable(address: str) -> None:
    """Ray itself retries a wrong address for many minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.port is None:
            raise ValueError("an address is HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), timeout=5).close()
    except (OSError, ValueError) as error:
        raise InputError(f"no Ray cluster at {address}: {error}") from None


def _on_ray(work: Callable[[Job], Any], jobs: list[Job], address: str) -> Generator[Outcome[Job], None, None]:
    if address != "auto":
        _check_reachable(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env={"env_vars": _ONE_THREAD})
    except ConnectionError as error:
        raise InputError(f"no Ray cluster at {address}: {error}") from None
    try:
        attempt = ray.remote(num_cpus=1, max_retries=1)(_attempt)  # the retry covers a node that goes away
        running = {attempt.remote(work, job): job for job in jobs}
        while running:
            (done,), _ = ray.wait(list(running))
            try:
                value, failure = ray.get(done)
            except ray.exceptions.RayError as error:
                value, failure = None, _one_line(error)
            yield Outcome(running.pop(done), value, failure)
    finally:
        ray.shutdown()
