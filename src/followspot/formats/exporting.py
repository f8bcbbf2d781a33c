"""Handing tracks to other tools: as a file of any format, or as `supervision`'s detections."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from followspot.errors import InputError, MissingExtraError, check_within, choose
from followspot.formats import FORMAT_OF_SUFFIX, FORMATS
from followspot.formats.base import Export, standard_output
from followspot.formats.sources import TracksLike, TrackSource
from followspot.targets import Row, State, Tracks, as_name, numbered
from followspot.targets.curves import smoothed
from followspot.video import VideoLike

if TYPE_CHECKING:
    import supervision

_BOUNDS = {"smooth": (0, 1000), "thin": (0, math.inf), "rate": (0.001, 10000)}


def export(
    tracks: TracksLike,
    output: str | os.PathLike[str] | None,
    format: str | None = None,
    *,
    video: VideoLike | None = None,
    targets: Sequence[str] = (),
    smooth: float = 0,
    thin: float | None = None,
    label: str | None = None,
    rate: float | None = None,
    fps: float | None = None,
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
        raise InputError(f"choose a format with `format`: {', '.join(FORMATS)}")
    kind = choose("format", name, FORMATS)
    for option, value in {"smooth": smooth, "thin": thin, "label": label, "rate": rate}.items():
        if value is not None and option not in ("smooth", *kind.options):
            users = ", ".join(other for other, each in FORMATS.items() if option in each.options)
            raise InputError(f"`{option}` is for the formats {users}, not {name}")
        if value is not None and option in _BOUNDS:
            check_within(option, float(value), *_BOUNDS[option])
    source = TrackSource(tracks, video, fps)
    if (clip := source.video) is None and kind.needs_video:
        raise InputError(f"the {name} format needs the video's size; name the video with `video`")
    if clip is None and fps is not None:
        raise InputError("`fps` is the video's frame rate; name the video with `video`")
    if path is None and not kind.suffix:
        raise InputError(f"the {name} format has a file for each frame; name a folder with `output`")
    with kind.open(path, overwrite, [*inputs, *source.files]) if path else standard_output() as destination:
        chosen = source.tracks(targets)
        if smooth:
            chosen = Tracks([smoothed(track, smooth) for track in chosen.tracks])
        if kind.write_rows:
            kind.write_rows(chosen.rows(), destination)
        elif kind.write:
            rate = rate or (clip.fps if clip else None)
            kind.write(Export(chosen, clip, thin, label and as_name(label), rate), destination)


def detections(rows: Iterable[Row]) -> Iterator["supervision.Detections"]:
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
