"""Tracks in other tools' formats."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from followspot.errors import InputError, MissingExtraError, choose
from followspot.outputs import replacing
from followspot.trackers.base import State
from followspot.tracks.curves import smoothed
from followspot.tracks.formats.cvat import write_cvat
from followspot.tracks.formats.keyframes import at_rate, write_after_effects, write_mlt
from followspot.tracks.formats.labels import replacing_labels, write_coco, write_yolo
from followspot.tracks.formats.mot import write_mot
from followspot.tracks.formats.plain_json import write_json
from followspot.tracks.formats.table import write_csv
from followspot.tracks.model import Row, Track, Tracks, as_name, numbered
from followspot.tracks.sources import Source, TracksLike


@dataclass(frozen=True)
class _Export:
    tracks: Tracks
    clip: Any  # a Video, if the format needs one
    thin: float | None
    label: str | None
    given_rate: float | None

    @property
    def labels(self) -> dict[str, str]:
        """Each target's class."""
        names = (track.name for track in self.tracks.tracks)
        return {name: self.label or ("object" if name.isdecimal() else name) for name in names}

    @property
    def rate(self) -> float | None:
        return self.given_rate or (self.clip and self.clip.fps)

    @property
    def keys(self) -> Track:
        track = self.tracks.single("a keyframe format")
        if self.clip and self.clip.times[0] is not None:
            track.table[:, 1] = np.take(self.clip.times, track.frames)
        return at_rate(track, self.rate) if self.rate else track


@dataclass(frozen=True)
class Format:
    suffix: str  # empty for a folder
    write: Callable[[_Export, Any], None]
    needs_video: bool = False
    options: tuple[str, ...] = ()


FORMATS = {
    "csv": Format(".csv", lambda job, file: write_csv(job.tracks.rows(), file)),
    "json": Format(".json", lambda job, file: write_json(job.tracks, file, job.clip)),
    "mot": Format(".txt", lambda job, file: write_mot(job.tracks, file)),
    "cvat": Format(
        ".xml", lambda job, file: write_cvat(job.tracks, file, job.clip, job.labels, job.thin), True, ("label", "thin")
    ),
    "coco": Format(".json", lambda job, file: write_coco(job.tracks, file, job.clip, job.labels), True, ("label",)),
    "yolo": Format("", lambda job, folder: write_yolo(job.tracks, folder, job.clip, job.labels), True, ("label",)),
    "mlt": Format(".txt", lambda job, file: write_mlt(job.keys, file, job.thin), False, ("thin", "rate")),
    "after-effects": Format(
        ".txt",
        lambda job, file: write_after_effects(job.keys, file, job.thin, job.clip, job.rate),
        True,
        ("thin", "rate"),
    ),
}
FORMAT_OF_SUFFIX = {".csv": "csv", ".json": "json", ".xml": "cvat"}
_BOUNDS = {"smooth": (0, 1000), "thin": (0, math.inf), "rate": (0.001, 10000)}


def export(
    tracks: TracksLike,
    output: str | os.PathLike[str] | None,
    format: str | None = None,
    *,
    video: Any = None,
    targets: Sequence[str] = (),
    smooth: float = 0,
    thin: float | None = None,
    label: str | None = None,
    rate: float | None = None,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> None:
    """Writes rows, or a file of them, to `output`, or to standard output if that is None.

    `smooth` is a Gaussian's width in frames. `thin` drops keys as long as the error stays within that many pixels.
    `inputs` are further files that must not be replaced.
    """
    path = None if output is None else Path(output)
    name = format or FORMAT_OF_SUFFIX.get(path.suffix.lower() if path else "")
    if name is None:
        raise InputError(f"choose a format with --format: {', '.join(FORMATS)}")
    kind = choose("format", name, FORMATS)
    _check_options(name, {"smooth": smooth, "thin": thin, "label": label, "rate": rate})
    source = Source(tracks, video)
    if source.video is None and kind.needs_video:
        raise InputError(f"the {name} format needs the video's size; name the video with --video")
    with ExitStack() as stack:
        destination = _open(path, kind, overwrite, [*inputs, *source.files], stack)
        chosen = source.tracks(targets)
        if smooth:
            chosen = Tracks([smoothed(track, smooth) for track in chosen.tracks])
        kind.write(_Export(chosen, source.video, thin, label and as_name(label), rate), destination)


def _check_options(name: str, options: dict[str, Any]) -> None:
    for option, value in options.items():
        if value is not None and option not in ("smooth", *FORMATS[name].options):
            users = ", ".join(other for other, kind in FORMATS.items() if option in kind.options)
            raise InputError(f"--{option} is for the formats {users}, not {name}")
        if value is not None and option in _BOUNDS:
            check_within(option, value, *_BOUNDS[option])


def check_within(option: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"--{option} is from {low:g} {f'to {high:g}' if high < math.inf else 'up'}, not {value:g}")


def _open(path: Path | None, kind: Format, overwrite: bool, inputs: list[Path], stack: ExitStack) -> TextIO | Path:
    if not kind.suffix:
        if path is None:
            raise InputError("YOLO labels are a file for each frame; name a folder with -o")
        return stack.enter_context(replacing_labels(path, overwrite=overwrite, inputs=inputs))
    if path is None:
        return sys.stdout
    partial = stack.enter_context(replacing(path, overwrite=overwrite, inputs=inputs))
    return stack.enter_context(partial.open("w", encoding="utf-8", newline=""))


def detections(rows: Iterable[Row]) -> Iterator[Any]:
    """A `supervision.Detections` for each frame of rows in frame order. Lost and absent targets are left out."""
    if find_spec("supervision") is None:
        raise MissingExtraError("this needs supervision: run pip install supervision")
    import supervision

    numbers: dict[str, int] = {}
    for _, group in groupby(rows, key=lambda row: row.frame):
        on_frame = list(group)
        numbers = numbers or numbered([row.id for row in on_frame])
        for row in on_frame:
            numbers[row.id] = numbers.get(row.id) or max(numbers.values()) + 1
        found = [row for row in on_frame if row.state in (State.GIVEN, State.TRACKED)]
        ids = np.array([numbers[row.id] for row in found], int)
        yield supervision.Detections(
            xyxy=np.array([row.box.corners for row in found if row.box], np.float32).reshape(-1, 4),
            confidence=np.array([row.confidence for row in found], np.float32),
            class_id=ids - 1,
            tracker_id=ids,
            data={"class_name": np.array([row.id for row in found], str)},
        )
