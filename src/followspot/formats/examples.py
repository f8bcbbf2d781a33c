"""Training examples, for COCO and YOLO: which frames make one, what is on each, and their images."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.boxes import Box
from followspot.errors import InputError
from followspot.formats.base import Export
from followspot.outlines import Outliner
from followspot.targets import Row, State, Track, rounded_box
from followspot.targets.curves import Values
from followspot.video import FALLBACK_FPS, Frame, Video

_MOST_STRETCHES, _SHORTEST_PERIOD = 5, 20  # each stretch for validation ends a period of at least so many seconds
_OVAL_POINTS = 32


class Instance(NamedTuple):
    row: Row
    box: Box
    polygons: list[Values]  # of x and y


class Example(NamedTuple):
    frame: int
    file_name: str
    part: str  # `train` or `val` in a dataset, and otherwise empty
    instances: list[Instance]


def examples(export: Export, folder: Path | None = None) -> Iterator[Example]:
    """With a `folder`, it also writes each image under `images`."""
    video, frames = export.video, _usable_frames(export)
    assert video
    names = _image_names(video)
    parts = _parts(frames, export.split, video) if folder else [""] * len(frames)
    outliner = Outliner(export.model) if export.shape == "outline" else None
    pictures = _pictures(video, frames) if folder or outliner else (None for _ in frames)
    rows: dict[int, list[Row]] = {frame: [] for frame in frames}
    for track in export.tracks.found().tracks:
        for row in track.take(np.isin(track.frames, frames)):
            rows[row.frame].append(row)
    for done, (frame, part, picture) in enumerate(zip(frames, parts, pictures, strict=True), 1):
        name, instances = names[frame], []
        for row in rows.pop(frame):
            box = rounded_box(row)
            polygons = outliner.outline(row.id, picture, box).polygons() if outliner and picture else []
            if polygons:
                corner, far = np.vstack(polygons).min(0), np.vstack(polygons).max(0)
                box = Box(*corner.tolist(), *(far - corner).round(2).tolist())
            instances.append(Instance(row, box, polygons or [_polygon(box, export.shape)]))
        if folder and picture:
            name = f"{Path(name).stem}.jpg"
            (folder / "images" / part).mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.asarray(picture)).save(folder / "images" / part / name, quality=95)
        yield Example(frame, name, part, instances)
        if picture and export.progress:
            export.progress(done, len(frames))


def clipped(instance: Instance, video: Video) -> Instance | None:
    """To the picture. None if nothing is left."""
    size = video.width, video.height
    left, top, right, bottom = np.clip(instance.box.corners, 0, size * 2).tolist()
    if left >= right or top >= bottom:
        return None
    box = Box(left, top, round(right - left, 9), round(bottom - top, 9))
    return Instance(instance.row, box, [polygon.clip(0, size) for polygon in instance.polygons])


def _usable_frames(export: Export) -> list[int]:
    """An object without its label teaches that it is background, so one doubtful target rules its frame out."""
    assert export.video
    is_told, is_known = np.zeros(export.video.count, bool), np.ones(export.video.count, bool)
    for track in export.tracks.tracks:
        is_told[track.frames] = True
        for span in track.target.absent:
            is_told[span.start : span.stop] = True
        is_known &= _is_known(track, len(is_known))
    wanted = np.flatnonzero(is_told)[:: export.every]
    frames = wanted[is_known[wanted]]
    if not len(frames):
        raise InputError("every frame has a lost or doubtful target; correct them, or choose others with `targets`")
    if left_out := len(wanted) - len(frames):
        export.notes.append(f"Left out {left_out} of {len(wanted)} frames, on which a target is lost or doubtful")
    return frames.tolist()


def _is_known(track: Track, count: int) -> NDArray[np.bool_]:
    """Before a first given box the target is not yet there, and in a file of given boxes alone it goes at the last."""
    is_known = np.zeros(count, bool)
    is_known[track.sure().frames] = is_known[track.only(State.ABSENT).frames] = True
    for span in track.target.absent:
        is_known[span.start : span.stop] = True
    if len(given := track.only(State.GIVEN)):
        is_known[: track.frames[0]] |= given.frames[0] == track.frames[0]
        is_known[track.frames[-1] + 1 :] |= len(given) == len(track) > 1
    return is_known


def _parts(frames: list[int], split: float, video: Video) -> list[str]:
    """Neighbouring frames are nearly the same picture, so whole stretches go to validation."""
    if len(frames) < 2:
        raise InputError("a dataset needs at least two frames, one to train on and one to validate")
    seconds = (frames[-1] - frames[0]) / (video.fps or FALLBACK_FPS)
    held = min(max(round(split * len(frames)), 1), len(frames) - 1)
    count = int(np.clip(seconds // _SHORTEST_PERIOD, 1, min(_MOST_STRETCHES, held, len(frames) - held)))
    trained, validated = (np.array_split(np.arange(total), count) for total in (len(frames) - held, held))
    return [
        part
        for first, second in zip(trained, validated, strict=True)
        for part in ["train"] * len(first) + ["val"] * len(second)
    ]


def _pictures(video: Video, frames: list[int]) -> Iterator[Frame]:
    wanted = set(frames)
    with closing(video.frames(frames[0], frames[-1] + 1)) as pictures:
        yield from (picture for picture in pictures if picture.index in wanted)


def _polygon(box: Box, shape: str) -> Values:
    if shape != "oval":
        return np.array(box.corners)[[[0, 1], [2, 1], [2, 3], [0, 3]]].round(9)
    angles = np.arange(_OVAL_POINTS) * 2 * np.pi / _OVAL_POINTS
    return np.round(box.centre + np.column_stack([np.cos(angles), np.sin(angles)]) * box[2:] / 2, 2)


def _image_names(video: Video) -> list[str]:
    """A folder's own names, or those that CVAT gives to a video's frames."""
    files = video.files
    if video.path and video.path.is_dir() and len({file.stem for file in files} - {"classes"}) == video.count:
        return [file.name for file in files]
    return [f"frame_{frame:06d}.jpg" for frame in range(video.count)]


OPTIONS = ("label", "shape", "model", "every", "dataset", "split")
