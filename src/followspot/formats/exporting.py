"""Handing tracks to other tools: as a file of any format, or as `supervision`'s detections."""

import math
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from followspot.errors import InputError, MissingExtraError, check_count, check_within, choose
from followspot.formats import FORMAT_OF_SUFFIX, FORMATS
from followspot.formats.base import Export, standard_output
from followspot.formats.folders import dataset_folder
from followspot.formats.keyframes import SCALES, editing_rate
from followspot.formats.sources import TracksLike, TrackSource
from followspot.outlines import SHAPES
from followspot.shots import shots_of
from followspot.targets import END, MAX_FRAME, Row, State, Track, Tracks, as_name, numbered
from followspot.targets.curves import smoothed
from followspot.video import Progress, Video, VideoLike

if TYPE_CHECKING:
    import supervision

_BOUNDS = {"smooth": (0, 1000), "thin": (0, math.inf), "rate": (0.001, 10000), "split": (0.01, 0.99)}
_CHOICES = {"scale": SCALES, "shape": SHAPES}
_LONGEST_NAME = 30  # characters of a target's name in a file's


class Exported(NamedTuple):
    files: list[Path]
    doubtful: dict[str, list[range]]  # frames, by target
    notes: list[str]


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
    scale: str | None = None,
    shape: str | None = None,
    model: str | None = None,
    every: int | None = None,
    dataset: bool = False,
    split: float | None = None,
    fps: float | None = None,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    progress: Progress | None = None,
) -> Exported:
    """Writes rows, or a file of them, to `output`, or to standard output if that is None.

    `smooth` is a Gaussian's width in frames. `thin` drops keys as long as the error stays within that many pixels.
    `inputs` are further files that must not be replaced. The result has `files`, `doubtful` frames and `notes`.
    """
    path = None if output is None else Path(output)
    name = format or FORMAT_OF_SUFFIX.get(path.suffix.lower() if path else "")
    if name is None:
        raise InputError(f"choose a format with `format`: {', '.join(FORMATS)}")
    kind = choose("format", name, FORMATS)
    typed = {"thin": thin, "label": label and as_name(label), "rate": rate, "scale": scale, "shape": shape}
    typed |= {"model": model, "every": every, "split": split}
    options: dict[str, Any] = {option: value for option, value in typed.items() if value is not None}
    _check_options(name, options | {"smooth": smooth} | ({"dataset": True} if dataset else {}))
    source = TrackSource(tracks, video, fps)
    if (clip := source.video) is None and kind.needs_video:
        raise InputError(f"the {name} format needs the video's size; name the video with `video`")
    if clip is None and fps is not None:
        raise InputError("`fps` is the video's frame rate; name the video with `video`")
    if dataset:
        kind = replace(kind, suffix="", open=dataset_folder, write=kind.write_dataset)
    if path is None and not kind.suffix:
        raise InputError(f"the {name} format has a file for each frame; name a folder with `output`")
    protected, notes = [*inputs, *source.files], list[str]()

    def opened(file: Path | None) -> AbstractContextManager:
        return kind.open(file, overwrite, protected) if file else standard_output()

    with suppress(_UnusedError), opened(path):  # before the rows, which may be a long run
        raise _UnusedError
    chosen = source.tracks(targets)
    doubtful = {track.name: spans for track in chosen.tracks if (spans := track.doubtful().spans())}
    if smooth:
        chosen = _smoothed(chosen, smooth, clip)
    if kind.holds_one and clip and rate is None:
        options["rate"] = editing_rate(clip)
    parts = _file_for_each(chosen, path, name) if kind.holds_one and len(chosen.tracks) > 1 else {path: chosen}
    with ExitStack() as stack:
        for part, destination in [(part, stack.enter_context(opened(file))) for file, part in parts.items()]:
            if kind.write_rows:
                kind.write_rows(part.rows(), destination)
            elif kind.write:
                kind.write(Export(part, clip, progress=progress, notes=notes, **options), destination)
    return Exported(list(filter(None, parts)), doubtful, notes)


def name_for_file(target: str) -> str:
    """Letters, their marks and digits, with a dash for anything else."""
    plain = "".join(each if unicodedata.category(each)[0] in "LMN" or each == "_" else " " for each in target)
    return "-".join(plain.split())[:_LONGEST_NAME].strip("-")


class _UnusedError(Exception):
    """Leaves an output that was opened only to check it."""


def _check_options(name: str, options: dict[str, Any]) -> None:
    for option, value in options.items():
        if option not in ("smooth", *FORMATS[name].options):
            users = ", ".join(other for other, each in FORMATS.items() if option in each.options)
            raise InputError(f"`{option}` is for the formats {users}, not {name}")
        if option in _BOUNDS:
            check_within(option, float(value), *_BOUNDS[option])
        if option in _CHOICES:
            choose(option, value, dict.fromkeys(_CHOICES[option]))
    check_count("`every`", options.get("every", 1), MAX_FRAME)
    if "split" in options and "dataset" not in options:
        raise InputError("`split` divides a dataset; ask for one with `dataset`")
    if "model" in options and options.get("shape") != "outline":
        raise InputError("`model` finds outlines; ask for them with `shape`")


def _smoothed(tracks: Tracks, sigma: float, video: Video | None) -> Tracks:
    """Each shot on its own."""
    shots = shots_of(video, tracks.tracks) if video else [range(END)]
    return Tracks(
        [
            Track.joined(track.target, [smoothed(track.between(shot.start, shot.stop), sigma) for shot in shots])
            for track in tracks.tracks
        ]
    )


def _file_for_each(tracks: Tracks, path: Path | None, format: str) -> dict[Path | None, Tracks]:
    """Such as keys-cat.txt. Names that a file system could take for the same are numbered."""
    if path is None:
        raise InputError(f"{format} has a file for each target; name it with `output`, or choose one with `targets`")
    names = [name_for_file(name) for name in tracks.names]
    if not all(names) or len({name.casefold() for name in names}) < len(names):
        names = [f"{number}-{name}".strip("-") for number, name in enumerate(names, 1)]
    files = (path.with_stem(f"{path.stem}-{name}") for name in names)
    return {file: Tracks([track]) for file, track in zip(files, tracks.tracks, strict=True)}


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
