"""ONNX Runtime sessions, shared between trackers."""

import os
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from followspot.errors import InputError, check_count
from followspot.machine import MAX_THREADS

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import onnxruntime

WEIGHTS = Path(__file__).parent / "weights"
CPU = "CPUExecutionProvider"
_TRY_OTHER_EVERY = 32  # runs


def load_graph(path: Path, threads: int = 1, provider: str = CPU) -> onnxruntime.InferenceSession:
    """A session holds no state between runs, so every tracker and thread can use the same one."""
    check_count("threads", threads, MAX_THREADS)
    if provider not in (available := onnxruntime.get_available_providers()):
        raise InputError(f"this ONNX Runtime has no provider {provider!r}; choose from {', '.join(available)}")
    if not path.is_file():
        raise InputError(f"no weights at {path}")
    return _load(path.resolve(), path.stat().st_mtime_ns, threads, provider)


class AdaptiveGraph:
    """A graph on several threads, or on one while that is quicker. The results are the same.

    Each layer waits for all its threads, so where other work holds a core they take twice as long as one does.
    """

    def __init__(self, path: Path, threads: int, provider: str) -> None:
        self.sessions = [load_graph(path, threads, provider)]
        if threads > 1 and provider == CPU:
            self.sessions.append(load_graph(path))
        self._seconds = [0.0] * len(self.sessions)  # lately
        self._runs = 0

    def run(self, feed: dict[str, Any]) -> list[Any]:
        self._runs += 1
        choice = self._seconds.index((min if self._runs % _TRY_OTHER_EVERY else max)(self._seconds))
        started = time.perf_counter()
        outputs = self.sessions[choice].run(None, feed)
        self._seconds[choice] += 0.3 * (time.perf_counter() - started - self._seconds[choice])
        return outputs


@lru_cache(maxsize=16)
def _load(path: Path, _modified: int, threads: int, provider: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between runs, the decoder needs the cores
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(path, options, providers=list(dict.fromkeys([provider, CPU])))
    except Exception as error:  # its error classes share no narrower base
        raise InputError(f"cannot load the weights {path}: {error}") from None
