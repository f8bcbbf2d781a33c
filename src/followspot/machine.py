"""What this process may use of the machine."""

import os

from followspot.errors import check_count

MAX_THREADS = 256


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_threads(threads: int | None) -> None:
    if threads is not None:
        check_count("threads", threads, MAX_THREADS)
