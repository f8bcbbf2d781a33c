"""ONNX Runtime sessions, shared between trackers."""

import os
from functools import lru_cache
from pathlib import Path

from followspot.errors import InputError, check_count
from followspot.machine import MAX_THREADS

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import onnxruntime

WEIGHTS = Path(__file__).parent / "weights"
CPU = "CPUExecutionProvider"


def load_graph(path: Path, threads: int = 1, provider: str = CPU) -> onnxruntime.InferenceSession:
    """A session holds no state between runs, so every tracker and thread can use the same one."""
    check_count("threads", threads, MAX_THREADS)
    if provider not in (available := onnxruntime.get_available_providers()):
        raise InputError(f"this ONNX Runtime has no provider {provider!r}; choose from {', '.join(available)}")
    if not path.is_file():
        raise InputError(f"no weights at {path}")
    return _load(path.resolve(), path.stat().st_mtime_ns, threads, provider)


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
