"""Finished runs, filed under everything that made them, so that a benchmark resumes but is never stale."""

import hashlib
import json
import os
import sys
import threading
import zipfile
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from followspot.datasets import Sequence
from followspot.evaluation.entrants import OPENCV_TRACKERS, Entrant
from followspot.evaluation.runs import Run
from followspot.outputs import replacing

Stamps = dict[str, str]  # a file's path, and its size and time of change

_PACKAGE = Path(__file__).parents[1]
_RUNNING_CODE = (
    "video",
    "datasets",
    *(f"evaluation/{name}.py" for name in ("entrants", "polygons", "runs", "splicing")),
)
_TRACKER_CODE = ("trackers", "networks", "boxes.py", "crops.py", "opencv.py")
_LIBRARIES = ("av", "numpy", "onnxruntime", "opencv", "pillow", "torch")
# Native libraries open these without Python hearing of it.
_MODEL_SUFFIXES = (".onnx", ".ort", ".data", ".safetensors", ".pt", ".pth", ".pb", ".bin", ".h5", ".tflite", ".engine",
                   ".caffemodel", ".prototxt")  # fmt: skip


def _hash(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@cache
def _contents(path: Path) -> str:
    if path.is_dir():
        inside = (each for each in path.iterdir() if not each.name.startswith((".", "__pycache__")))
        return _hash({each.name: _contents(each) for each in inside})
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _library_versions() -> list[str]:
    installed = (found.name for folder in sys.path for found in Path(folder).glob("*.dist-info"))
    return sorted({name for name in installed if name.lower().startswith(_LIBRARIES)})


def _stamp(path: str | Path) -> str:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"


def tracker_key(entrant: Entrant) -> str:
    """Covers our code and weights, the libraries under them, the options, and the files that options name."""
    code = _RUNNING_CODE if entrant.name in OPENCV_TRACKERS else _RUNNING_CODE + _TRACKER_CODE
    values = [value for value in entrant.options.values() if value and isinstance(value, str)]
    named = [Path(value) for value in values if _stamp(value) != "missing"]
    contents = [_contents(path) for path in (*(_PACKAGE / name for name in code), *filter(Path.is_file, named))]
    models = [
        _files_in(folder, (*_MODEL_SUFFIXES, ".npz", ".npy", "config.json")) for folder in filter(Path.is_dir, named)
    ]
    module = entrant.users_module().__file__ if entrant.is_users else None
    if module:
        models.append(_files_in(Path(module).parent, _MODEL_SUFFIXES))
    return _hash(entrant.name, entrant.options, contents, _library_versions(), module, models)


@cache
def _files_in(folder: Path, endings: tuple[str, ...]) -> Stamps:
    found = (file for pattern in ("*", "[!.]*/*", "[!.]*/*/*") for file in folder.absolute().glob(pattern))
    return {str(file): _stamp(file) for file in found if file.name.endswith(endings)}


def forget_files() -> None:
    """Files are hashed once for each benchmark."""
    for remembered in (_contents, _files_in, _current_stamp):
        remembered.cache_clear()


def sequence_key(sequence: Sequence) -> str:
    truth = (array.tobytes() for array in (sequence.boxes, sequence.polygons) if array is not None)
    footage = [(str(file), _stamp(file)) for file in sequence.footage.files()]
    return _hash(sequence.name, hashlib.sha256(b"".join(truth)).hexdigest(), footage)


@cache
def watch_files() -> Stamps:
    """From now on, notes the files that this thread reads: a user's tracker may keep its weights anywhere."""
    opened: Stamps = {}
    thread = threading.get_ident()  # frames are read on other threads

    def note(event: str, arguments: tuple) -> None:
        if event == "open" and threading.get_ident() == thread and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
            is_read = not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if is_read and not path.endswith(".pyc") and not path.startswith(("/proc/", "/sys/", "/dev/")):
                opened.setdefault(path, _stamp(path))

    sys.addaudithook(note)
    return opened


def files_used() -> Stamps:
    """What `watch_files` has seen, and every module imported. Our own files are in the key."""
    used = watch_files()
    modules: Iterable[Any] = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    used |= {file: _stamp(file) for file in modules if isinstance(file, str) and file not in used}
    return {path: stamp for path, stamp in used.items() if not path.startswith(f"{_PACKAGE}{os.sep}")}


_current_stamp = cache(_stamp)


def store(path: Path, run: Run, used: Stamps) -> None:
    arrays: dict[str, Any] = {name: array for name, array in vars(run).items() if array is not None}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, used=json.dumps(used).encode(), **arrays)


def recall(path: Path) -> Run | None:
    try:
        with np.load(path) as stored:
            if any(_current_stamp(file) != stamp for file, stamp in json.loads(stored["used"].item()).items()):
                return None
            return Run(**{field.name: stored[field.name] for field in fields(Run) if field.name in stored})
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
