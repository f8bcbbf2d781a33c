"""Undoing what SVT-AV1 does as root: it makes the thread that opens it, and all of its own, real-time for good.

Such threads outrank everything else on the machine, and pass that on to every thread and process that they start.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def keeping_scheduling() -> Iterator[None]:
    """Threads that turn real-time inside the block get the policy that the calling thread had before it."""
    if sys.platform != "linux":
        yield
        return
    policy, priority, others = os.sched_getscheduler(0), os.sched_getparam(0), _real_time_threads()
    try:
        yield
    finally:
        for thread in *(_real_time_threads() - others), 0:
            with suppress(OSError):  # it has ended
                os.sched_setscheduler(thread, policy, priority)


def _real_time_threads() -> set[int]:
    threads = set()
    for entry in Path("/proc/self/task").glob("*"):
        with suppress(OSError):
            if os.sched_getscheduler(int(entry.name)) == os.SCHED_FIFO:
                threads.add(int(entry.name))
    return threads
