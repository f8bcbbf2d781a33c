"""Running many independent jobs: in local processes or on a Ray cluster."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

from pebble import ProcessExpired, ProcessPool

from followspot.errors import InputError, describe_error, require_extra
from followspot.machine import usable_cores

Job = TypeVar("Job")

# A job has one core, so numerical libraries must not start a thread for each of the others.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Outcome(NamedTuple, Generic[Job]):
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
    jobs = list(jobs)
    with _local_pool(min(workers or usable_cores(), len(jobs))) if ray is None else _ray_pool(ray) as submit:
        running = {submit(work, job): job for job in jobs}
        for done in as_completed(running):
            try:
                value, error = done.result()
            except ProcessExpired as death:
                cause = signal.strsignal(-death.exitcode) if death.exitcode < 0 else f"exit status {death.exitcode}"
                value, error = None, f"its process died ({cause})"
            except Exception as fault:  # of the pool, such as a value that does not pickle
                value, error = None, describe_error(fault)
            yield Outcome(running.pop(done), value, error)


def _attempt(work: Callable[[Any], Any], job: Any) -> tuple[Any, str | None]:
    try:
        return work(job), None
    except Exception as error:
        return None, describe_error(error)


def _prepare_worker() -> None:
    os.environ.update(_ONE_THREAD)
    os.dup2(2, 1)  # what a job prints must not mix with the command's result
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed can't stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _local_pool(count: int) -> Iterator[Callable[..., Future]]:
    """Pebble's pool, unlike Python's, outlives a worker's death and can stop a job that is running."""
    context = multiprocessing.get_context("spawn")  # a fork would inherit the locks of decoder and network threads
    pool = ProcessPool(count, initializer=_prepare_worker, context=context)
    try:
        yield lambda *arguments: pool.schedule(_attempt, arguments)
    finally:
        pool.stop()
        pool.join()


@contextmanager
def _ray_pool(address: str) -> Iterator[Callable[..., Future]]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        if address != "auto":  # Ray itself retries a wrong address for many minutes
            parts = urlsplit(address if "://" in address else f"//{address}")
            if parts.port is None:
                raise ValueError("an address is HOST:PORT, ray://HOST:PORT or auto")
            socket.create_connection((parts.hostname, parts.port), timeout=5).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env={"env_vars": _ONE_THREAD})
    except (OSError, ValueError) as error:
        raise InputError(f"no Ray cluster at {address}: {error}") from None
    try:
        attempt = ray.remote(num_cpus=1, max_retries=1)(_attempt)  # the retry covers a node that goes away
        yield lambda *arguments: attempt.remote(*arguments).future()
    finally:
        ray.shutdown()
