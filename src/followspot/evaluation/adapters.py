"""The trackers that a benchmark can run: ours, OpenCV's and the user's, behind one interface."""

import hashlib
import json
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from PIL import Image

from followspot import trackers
from followspot.crops import Picture
from followspot.datasets.regions import Floats
from followspot.errors import FollowspotError, InputError, choose, require_extra

CSRT = "opencv-csrt"
# Each one's class in OpenCV, and the options that name its model files.
OPENCV_TRACKERS = {
    CSRT: ("TrackerCSRT", ()),
    "opencv-kcf": ("TrackerKCF", ()),
    "opencv-nano": ("TrackerNano", ("backbone", "neckhead")),
    "opencv-vit": ("TrackerVit", ("net",)),
}


class Adapter:
    """Converts for a tracker, which answers with a result like ours, four numbers, or OpenCV's `(ok, box)`.

    Without a box, the last one stands. Callers run `tracker.update` themselves, so that it can be timed alone.
    """

    def __init__(self, tracker: Any, *, is_ours: bool) -> None:
        self.tracker, self._is_ours = tracker, is_ours

    def prepare(self, picture: Picture) -> Any:
        if self._is_ours:
            return picture
        pixels = np.array(picture[:, :], order="C")  # a copy, as it may be drawn on
        is_got10k = any(kind.__module__.startswith("got10k.") for kind in type(self.tracker).__mro__)
        return Image.fromarray(pixels) if is_got10k else pixels

    def start(self, image: Any, box: Floats) -> None:
        self._last = np.array(box, np.float64)
        self.tracker.init(image, self._last.copy())

    def read(self, reply: Any) -> tuple[Floats, float, bool]:
        """The box, the confidence, and whether the target is lost."""
        if hasattr(reply, "box"):
            box, lost = reply.box, getattr(reply, "state", "") == "lost"
        elif isinstance(reply, tuple) and len(reply) == 2:
            box, lost = reply[1] if reply[0] else None, not reply[0]
        else:
            box, lost = reply, False
        if box is not None:
            try:
                self._last = np.array(box, np.float64).reshape(4)
            except (TypeError, ValueError):
                raise InputError(f"update returned {reply!r:.80}, not a box x, y, w, h") from None
        lost = lost or box is None
        return self._last, float(getattr(reply, "confidence", not lost)), lost


class _OpenCVAdapter(Adapter):
    def __init__(self, name: str, options: dict[str, Any]) -> None:
        require_extra("eval", "cv2")
        import cv2

        cv2.setNumThreads(1)
        kind, model_options = OPENCV_TRACKERS[name]
        if not hasattr(cv2, kind):
            raise InputError(f"this OpenCV has no {kind}; install opencv-contrib-python-headless in its place")
        if not all(Path(str(options.get(option, ""))).is_file() for option in model_options):
            wanted = ",".join(f"{option}=FILE.onnx" for option in model_options)
            raise InputError(f"{name} needs its model files, which must exist: {name}:{wanted}")
        self._kind, self._settings = getattr(cv2, kind), getattr(cv2, f"{kind}_Params")()
        known = {option: option for option in dir(self._settings) if not option.startswith("_")}
        for option, value in options.items():
            setattr(self._settings, choose(f"option of {name}", option, known), value)
        self._has_score = bool(model_options)
        self._to_bgr = lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        self.tracker = self._kind.create(self._settings)

    def prepare(self, picture: Picture) -> Any:
        return self._to_bgr(picture[:, :])

    def start(self, image: Any, box: Floats) -> None:
        x, y, w, h = (round(float(value)) for value in box)
        self._last = np.array(box, np.float64)
        self.tracker = self._kind.create(self._settings)  # KCF keeps its old model through a second init
        self.tracker.init(image, (x, y, max(w, 1), max(h, 1)))

    def read(self, reply: Any) -> tuple[Floats, float, bool]:
        box, confidence, lost = super().read(reply)
        return box, self.tracker.getTrackingScore() if self._has_score else confidence, lost


@dataclass(frozen=True)
class TrackerSpec:
    """A tracker and its options, as `bench` names them."""

    label: str  # as the user typed it
    name: str  # a tracker's, or module:Class
    options: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> "TrackerSpec":
        """`NAME`, `module:Class` or `file.py:Class`, then perhaps `:option=value,option=value`."""
        found = re.fullmatch(r"([\w.-]+(?::[\w.]+)??|[^=]+\.py:\w+)(?::(\w+=.*))?", text)
        if found is None:
            raise InputError(f"a tracker is NAME or module:Class, then any :option=value,option=value; not {text!r}")
        pairs = [pair.split("=", 1) for pair in re.split(r",\s*(?=\w+=)", found[2])] if found[2] else []
        if ":" not in found[1] and found[1] not in (known := [*trackers.TRACKERS, *OPENCV_TRACKERS]):
            raise InputError(f"unknown tracker {found[1]!r}; choose from {', '.join(known)}, or give file.py:Class")
        return cls(text, found[1], {option: _value(value) for option, value in pairs})

    @property
    def is_users(self) -> bool:
        return ":" in self.name

    @property
    def folder(self) -> str:
        """A file name of its own on every system."""
        plain = re.sub(r"[^\w.=,-]", "_", self.label)[:80]
        return f"{plain}-{hashlib.sha256(self.label.encode()).hexdigest()[:6]}" if self.options else plain

    def build(self) -> Adapter:
        try:
            if self.is_users:
                return Adapter(self._users_tracker(), is_ours=False)
            if self.name in OPENCV_TRACKERS:
                return _OpenCVAdapter(self.name, self.options)
            return Adapter(trackers.create(self.name, **{"threads": 1, **self.options}), is_ours=True)
        except FollowspotError:
            raise
        except Exception as error:
            raise InputError(f"cannot create {self.label}: {type(error).__name__}: {error}") from None

    def users_module(self) -> ModuleType:
        name = self.name.rpartition(":")[0]
        file = Path(name).absolute() if name.endswith(".py") else None
        if file and not file.is_file():
            raise InputError(f"there is no file {name}")
        if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
            sys.path.append(folder)
        module = import_module(file.stem if file else name)
        if file and Path(getattr(module, "__file__", None) or "").resolve() != file.resolve():
            raise InputError(f"another module is already called {file.stem}; rename {name}")
        return module

    def _users_tracker(self) -> Any:
        tracker = getattr(self.users_module(), self.name.rpartition(":")[2])(**self.options)
        if not hasattr(tracker, "init") or not hasattr(tracker, "update"):
            raise InputError(f"{self.name} needs the methods init(frame, box) and update(frame)")
        return tracker


def _value(text: str) -> Any:
    with suppress(ValueError):
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    return text
