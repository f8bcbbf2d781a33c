"""Finished predictions, filed under the fingerprint of what made them, so that a benchmark resumes."""

import os
import sys
import zipfile
from pathlib import Path

import numpy as np

from followspot.datasets import Sequence
from followspot.evaluation.adapters import OPENCV_TRACKERS, TrackerSpec
from followspot.evaluation.predictions import Prediction
from followspot.fingerprints import fingerprint
from followspot.outputs import replacing

_PACKAGE = Path(__file__).parents[1]
_RUNNING_CODE = ("video", "datasets", "evaluation")
_TRACKER_CODE = ("trackers", "networks", "*.py")
_LIBRARIES = ("av", "numpy", "onnxruntime", "opencv", "pillow", "torch")
_INSTALLED = ("-packages", str(Path(os.__file__).parent), str(_PACKAGE))  # in the paths of modules that have versions
# What a tracker may load from a folder. Other files there may be logs, footage or the benchmark's own results.
_LOADED = (".py", ".so", ".pyd", ".onnx", ".ort", ".data", ".safetensors", ".pt", ".pth", ".ckpt", ".pkl", ".npy",
           ".npz", ".pb", ".bin", ".h5", ".tflite", ".engine", ".caffemodel", ".prototxt", ".weights", ".yaml", ".yml",
           ".toml", ".cfg", "config.json")  # fmt: skip


def tracker_key(spec: TrackerSpec) -> str:
    """It also creates the tracker, so that a wrong name or option is refused."""
    tracker = spec.build().tracker
    code = _RUNNING_CODE if spec.name in OPENCV_TRACKERS else _RUNNING_CODE + _TRACKER_CODE
    texts = [value for value in spec.options.values() if isinstance(value, str)]
    files = [path for name in code for path in sorted(_PACKAGE.glob(name))]
    files += map(Path, filter(os.path.isfile, texts))
    folders, declared = [*map(Path, filter(os.path.isdir, texts))], []
    libraries = {found.name.lower() for folder in sys.path for found in Path(folder).glob("*.dist-info")}
    if spec.is_users:
        module = spec.users_module()
        package = getattr(sys.modules[module.__name__.partition(".")[0]], "__path__", ())
        folders += [Path(module.__file__ or "").parent, *map(Path, package)]
        imported = {str(getattr(each, "__dict__", {}).get("__file__")) for each in list(sys.modules.values())} - {
            "None"
        }
        own = sorted(file for file in imported if not any(part in file for part in _INSTALLED))
        declared = [Path(file) for file in (*own, *getattr(tracker, "input_files", ()))]
    else:
        libraries = {name for name in libraries if name.startswith(_LIBRARIES)}
    contents = fingerprint(files, by_content=True)  # so that Ray's nodes can be compared
    return fingerprint(spec.name, spec.options, contents, sorted(libraries), [*map(_loaded_from, folders)], declared)


def _loaded_from(folder: Path) -> dict[str, Path]:
    found = (file for pattern in ("*", "[!.]*/*", "[!.]*/[!.]*/*") for file in folder.absolute().glob(pattern))
    return {str(file): file for file in found if file.name.endswith(_LOADED)}


def sequence_key(sequence: Sequence) -> str:
    return fingerprint(sequence.name, sequence.boxes, sequence.polygons, sequence.footage.files())


def store(path: Path, prediction: Prediction) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **{name: array for name, array in vars(prediction).items() if array is not None})


def recall(path: Path) -> Prediction | None:
    try:
        with np.load(path) as stored:
            return Prediction(**stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None
